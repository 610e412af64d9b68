resource "aws_ecs_task_definition" "this" {
  family = "echoed-defaults"

  container_definitions = jsonencode([
    {
      name   = "app"
      image  = "nginx"
      memory = 128
    },
  ])
}
