terraform {
  required_providers {
    vault = { source = "hashicorp/vault" }
  }
}

resource "vault_mount" "ssh" {
  path = "permadiff-ssh"
  type = "ssh"
}

resource "vault_ssh_secret_backend_role" "users" {
  backend                 = vault_mount.ssh.path
  name                    = "users"
  key_type                = "ca"
  allow_user_certificates = true
  ttl                     = "1h"
}
