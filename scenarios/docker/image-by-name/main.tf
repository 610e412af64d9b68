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

  # Left unset, these differ with the engine's version and settings.
  log_driver   = "none"
  network_mode = "none"
}
