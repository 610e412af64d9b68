resource "aws_ecs_task_definition" "this" {
  family                   = "cpu-in-vcpu-control"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = "256"
  memory                   = "512"

  container_definitions = jsonencode([{ name = "app", image = "nginx" }])
}
