terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

resource "kubernetes_pod_v1" "web" {
  target_state = ["Pending"]

  metadata {
    name = "permadiff-probe"
  }

  spec {
    container {
      name  = "app"
      image = "nginx:1.27"

      liveness_probe {
        http_get {
          http_header {}
        }
      }
    }
  }
}
