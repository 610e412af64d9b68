variable "proxy" {
  type    = string
  default = null
}

resource "aws_ecs_task_definition" "this" {
  family = "null-variable"

  container_definitions = jsonencode([
    {
      name   = "app"
      image  = "nginx"
      memory = 128
      environment = [
        { name = "PORT", value = "8080" },
        { name = "PROXY", value = var.proxy },
      ]
    },
  ])
}
