resource "aws_ecs_task_definition" "this" {
  family = "efs-root-directory-control"

  container_definitions = jsonencode([
    {
      name   = "app"
      image  = "nginx"
      memory = 128
    },
  ])

  volume {
    name = "data"

    efs_volume_configuration {
      file_system_id     = "fs-0123456789abcdef0"
      root_directory     = "/data"
      transit_encryption = "ENABLED"
    }
  }
}
