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
      portMappings = [
        {
          containerPort = 80
          protocol      = "http"
        },
      ]
    },
  ])
}
