# Built by ../../build-images, which supplies the base and the packages. One instruction a line.
ARG BASE
FROM ${BASE}
COPY opt /opt
ENV PYTHONPATH=/opt/packages
# Nothing listens on this proxy, so no request leaves the container.
ENV http_proxy=http://127.0.0.1:9 https_proxy=http://127.0.0.1:9 no_proxy=localhost,127.0.0.1
EXPOSE 4566
CMD ["python3", "-m", "ministack"]
