resource "aws_ecs_task_definition" "this" {
  family = "health-check-defaults"

  container_definitions = <<-JSON
    [
      {
        "name": "app",
        "image": "nginx",
        "memory": 128,
        "healthCheck": {
          "command": ["CMD", "true"]
        }
      }
    ]
  JSON
}
