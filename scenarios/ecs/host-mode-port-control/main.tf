resource "aws_ecs_task_definition" "this" {
  family       = "host-mode-port-control"
  network_mode = "host"

  container_definitions = jsonencode([
    {
      name         = "app"
      image        = "nginx"
      memory       = 128
      portMappings = [{ containerPort = 8080, hostPort = 8080 }]
    },
  ])
}
