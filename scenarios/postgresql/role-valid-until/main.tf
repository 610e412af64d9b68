terraform {
  required_providers {
    postgresql = { source = "cyrilgdn/postgresql" }
  }
}

resource "postgresql_role" "reader" {
  name        = "permadiff_reader"
  valid_until = "INFINITY"
}
