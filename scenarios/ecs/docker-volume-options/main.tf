resource "aws_ecs_task_definition" "this" {
  family = "docker-volume-options"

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

  volume {
    name = "data"

    docker_volume_configuration {
      scope         = "shared"
      autoprovision = true
      driver        = "local"
      driver_opts   = { type = "nfs", device = ":/old" }
    }
  }
}
