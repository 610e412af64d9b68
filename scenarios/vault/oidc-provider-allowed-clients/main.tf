terraform {
  required_providers {
    vault = { source = "hashicorp/vault" }
  }
}

resource "vault_identity_oidc_provider" "login" {
  name = "permadiff-login"

  allowed_client_ids = ["*"]
}
