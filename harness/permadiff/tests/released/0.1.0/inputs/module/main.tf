resource "aws_ecs_task_definition" "router" {
  family = "shop"
  container_definitions = jsonencode([
    { name = "router", image = "fluent-bit", memory = 64, firelensConfiguration = { type = "fluentbit" }, logConfiguration = { logDriver = "awsfirelens" } },
  ])
}

resource "aws_ecs_task_definition" "app" {
  family = "shop"
  container_definitions = jsonencode([
    { name = "app", image = "nginx", memory = 128 },
  ])
}
