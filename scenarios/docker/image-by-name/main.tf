resource "docker_image" "this" {
  name = "localhost/permadiff-scenario/image-by-name:latest"

  build {
    context = abspath("${path.module}/image")
  }
}

resource "docker_container" "this" {
  name     = "permadiff-scenario-image-by-name"
  image    = docker_image.this.name
  env      = ["FROM_CONTAINER=1"]
  start    = false
  must_run = false
}
