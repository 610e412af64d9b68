resource "aws_ecs_task_definition" "this" {
  family = "environment-order-control"

  container_definitions = jsonencode([
    {
      name   = "app"
      image  = "nginx"
      memory = 128
      environment = [
        { name = "CACHE_URL", value = "1" },
        { name = "DATABASE_URL", value = "1" },
        { name = "LOG_LEVEL", value = "1" },
        { name = "PORT", value = "1" },
        { name = "REGION", value = "1" },
      ]
    },
  ])
}
