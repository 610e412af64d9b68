locals {
  shared = [{ name = "LOG_LEVEL", value = "info" }, { name = "REGION", value = "north" }]
  own    = [{ name = "LOG_LEVEL", value = "debug" }]
}

resource "aws_ecs_task_definition" "this" {
  family = "duplicate-variable"

  container_definitions = jsonencode([
    {
      name        = "app"
      image       = "nginx"
      memory      = 128
      environment = concat(local.shared, local.own)
    },
  ])
}
