# Built by ../../build-images, which supplies the base and the packages. One instruction a line.
ARG BASE
FROM ${BASE}
COPY opt /opt
ENV PYTHONPATH=/opt/packages
# Nothing listens on this proxy, so no request leaves the container.
ENV http_proxy=http://127.0.0.1:9 https_proxy=http://127.0.0.1:9 no_proxy=localhost,127.0.0.1
# No usage events, no certificate download and no DNS server.
ENV DISABLE_EVENTS=1 SKIP_SSL_CERT_DOWNLOAD=1 DNS_ADDRESS=0 GATEWAY_LISTEN=0.0.0.0:4566
EXPOSE 4566
CMD ["python3", "-m", "localstack.runtime.main"]
