resource "aws_ecs_task_definition" "this" {
  family                = "awsvpc-port"
  network_mode          = "awsvpc"
  container_definitions = templatefile("${path.module}/containers.json.tftpl", { port = 8080 })
}
