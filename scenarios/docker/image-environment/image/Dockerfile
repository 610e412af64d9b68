FROM scratch
LABEL scenario=image-environment
ENV FROM_IMAGE=1
CMD ["/never-started"]
