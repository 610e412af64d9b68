resource "aws_ecs_task_definition" "this" {
  family = "firelens-user-control"

  container_definitions = jsonencode([
    {
      name   = "app"
      image  = "nginx"
      memory = 128
      logConfiguration = {
        logDriver = "awsfirelens"
        options   = { Name = "stdout" }
      }
    },
    {
      name                  = "log-router"
      image                 = "fluent/fluent-bit"
      memory                = 64
      firelensConfiguration = { type = "fluentbit" }
      user                  = "0"
    },
  ])
}
