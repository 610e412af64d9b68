resource "aws_ecs_task_definition" "this" {
  family = "shop"
  container_definitions = jsonencode([
    { name = "router", image = "fluent-bit", memory = 64, firelensConfiguration = { type = "fluentbit" }, logConfiguration = { logDriver = "awsfirelens" } },
  ])
}
