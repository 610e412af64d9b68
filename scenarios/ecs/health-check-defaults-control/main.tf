resource "aws_ecs_task_definition" "this" {
  family = "health-check-defaults-control"

  container_definitions = <<-JSON
    [
      {
        "name": "app",
        "image": "nginx",
        "memory": 128,
        "healthCheck": {
          "interval": 30,
          "retries": 3,
          "timeout": 5,
          "command": ["CMD", "true"]
        }
      }
    ]
  JSON
}
