resource "docker_image" "this" {
  name = "localhost/permadiff-scenario/released:latest"

  build {
    context = abspath("${path.module}/image")
  }
}

resource "docker_container" "this" {
  name     = "permadiff-scenario-released"
  image    = docker_image.this.name
  env      = ["FROM_CONTAINER=1"]
  start    = false
  must_run = false

  # Left unset, these differ with the engine's version and settings.
  log_driver   = "none"
  network_mode = "none"
}
