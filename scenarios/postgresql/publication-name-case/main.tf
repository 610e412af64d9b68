terraform {
  required_providers {
    postgresql = { source = "cyrilgdn/postgresql" }
  }
}

resource "postgresql_publication" "orders" {
  name = "permadiff_Orders"
}
