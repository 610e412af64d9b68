resource "aws_ecs_task_definition" "example" {
  family       = "example"
  network_mode = "host"
  container_definitions = jsonencode([
    {
      name   = "app"
      image  = "nginx"
      memory = 128
      portMappings = [
        {
          containerPort = 80
        },
      ]
    },
  ])
}
