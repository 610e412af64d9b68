terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

resource "kubernetes_storage_class_v1" "fast" {
  storage_provisioner = "csi.example.com"
  reclaim_policy      = "Delete"

  metadata {
    name = "permadiff-fast"
  }
}
