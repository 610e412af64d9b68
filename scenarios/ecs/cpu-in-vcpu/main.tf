resource "aws_ecs_task_definition" "this" {
  family                   = "cpu-in-vcpu"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = ".25 vCPU"
  memory                   = "512"

  container_definitions = jsonencode([{ name = "app", image = "nginx" }])
}
