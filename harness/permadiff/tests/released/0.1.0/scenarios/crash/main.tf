variable "with_sidecar" {
  default = false
}

locals {
  containers = [
    { name = "app", image = "nginx", memory = 128 },
    var.with_sidecar ? { name = "sidecar", image = "busybox", memory = 32 } : null,
  ]
}

resource "aws_ecs_task_definition" "this" {
  family                = "null-container"
  container_definitions = jsonencode(local.containers)
}
