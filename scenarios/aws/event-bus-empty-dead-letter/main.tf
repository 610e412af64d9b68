resource "aws_cloudwatch_event_bus" "orders" {
  name = "permadiff-orders"

  dead_letter_config {}
}
