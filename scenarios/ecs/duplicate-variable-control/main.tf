locals {
  shared = { LOG_LEVEL = "info", REGION = "north" }
  own    = { LOG_LEVEL = "debug" }
}

resource "aws_ecs_task_definition" "this" {
  family = "duplicate-variable-control"

  container_definitions = jsonencode([
    {
      name        = "app"
      image       = "nginx"
      memory      = 128
      environment = [for name, value in merge(local.shared, local.own) : { name = name, value = value }]
    },
  ])
}
