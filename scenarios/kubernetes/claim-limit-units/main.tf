terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

resource "kubernetes_persistent_volume_claim_v1" "data" {
  wait_until_bound = false

  metadata {
    name = "permadiff-data"
  }

  spec {
    access_modes = ["ReadWriteOnce"]

    resources {
      requests = { storage = "5Gi" }
      limits   = { storage = "20480Mi" }
    }
  }
}
