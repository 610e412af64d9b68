resource "aws_ecs_task_definition" "this" {
  family = "shop"
  container_definitions = jsonencode([
    { name = "app", image = "nginx", memory = 128 },
  ])
}
