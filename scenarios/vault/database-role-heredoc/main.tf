terraform {
  required_providers {
    vault = { source = "hashicorp/vault" }
  }
}

resource "vault_mount" "database" {
  path = "permadiff-database"
  type = "database"
}

resource "vault_database_secret_backend_role" "app" {
  backend = vault_mount.database.path
  name    = "app"
  db_name = "shop"
  creation_statements = [
    <<-SQL
      CREATE ROLE "{{name}}" WITH LOGIN PASSWORD '{{password}}';
    SQL
  ]
}
