resource "aws_ecs_task_definition" "this" {
  family = "environment-order"

  container_definitions = jsonencode([
    {
      name           = "app"
      image          = "nginx"
      memory         = 128
      cpu            = 0
      essential      = true
      mountPoints    = []
      portMappings   = []
      systemControls = []
      volumesFrom    = []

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
