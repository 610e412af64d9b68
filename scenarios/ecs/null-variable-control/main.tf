variable "proxy" {
  type    = string
  default = ""
}

resource "aws_ecs_task_definition" "this" {
  family = "null-variable-control"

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
