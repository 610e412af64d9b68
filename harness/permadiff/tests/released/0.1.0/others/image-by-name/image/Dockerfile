FROM scratch
LABEL scenario=released
ENV FROM_IMAGE=1
CMD ["/never-started"]
