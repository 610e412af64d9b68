terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "6.46.0"
    }
  }
}

resource "aws_ecs_task_definition" "this" {
  family = "example"
  container_definitions = jsonencode([
    {
      name   = "app"
      image  = "nginx"
      memory = 128
    },
  ])

  volume {
    name = "data"

    s3files_volume_configuration {
      file_system_arn = "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0"
      root_directory  = ""
    }
  }
}
