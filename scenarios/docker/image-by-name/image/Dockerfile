FROM scratch
LABEL scenario=image-by-name
ENV FROM_IMAGE=1
CMD ["/never-started"]
