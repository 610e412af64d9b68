terraform {
  required_providers {
    postgresql = { source = "cyrilgdn/postgresql" }
  }
}

resource "postgresql_database" "shop" {
  name     = "permadiff_shop"
  encoding = "utf8"
}
