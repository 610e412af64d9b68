resource "aws_ecs_task_definition" "example" {
  family = "example"
  container_definitions = jsonencode([
    {
      name   = "app"
      image  = "nginx"
      memory = 128
      environment = [
        {
          name  = "A"
          value = "(masked 3)"
        },
        {
          name  = "A"
          value = "(masked 4)"
        },
      ]
    },
  ])
}
