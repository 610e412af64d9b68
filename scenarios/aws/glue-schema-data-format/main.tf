resource "aws_glue_registry" "events" {
  registry_name = "permadiff-events"
}

resource "aws_glue_schema" "order" {
  schema_name       = "permadiff-order"
  registry_arn      = aws_glue_registry.events.arn
  compatibility     = "NONE"
  data_format       = "AVRO"
  schema_definition = jsonencode({ type = "record", name = "order", fields = [] })
}
