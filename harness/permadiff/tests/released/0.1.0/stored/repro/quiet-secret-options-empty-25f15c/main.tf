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
      name   = "web"
      image  = "registry.example/app:1.2"
      memory = 128
      user   = "0"
      firelensConfiguration = {
        type = "fluentd"
      }
    },
    {
      name   = "app"
      image  = "nginx"
      memory = 128
      logConfiguration = {
        logDriver = "awsfirelens"
      }
    },
  ])
}
