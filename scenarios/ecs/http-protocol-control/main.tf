resource "aws_ecs_task_definition" "this" {
  family = "http-protocol-control"

  container_definitions = jsonencode([
    {
      name         = "app"
      image        = "nginx"
      memory       = 128
      portMappings = [{ containerPort = 8080, hostPort = 8080, protocol = "tcp" }]
    },
  ])
}
