resource "aws_ecs_task_definition" "this" {
  family = "echoed-defaults-control"

  container_definitions = jsonencode([
    {
      name           = "app"
      image          = "nginx"
      memory         = 128
      cpu            = 0
      environment    = []
      essential      = true
      mountPoints    = []
      portMappings   = []
      systemControls = []
      volumesFrom    = []
    },
  ])
}
