# Emulators to keep running, for `--backend http://127.0.0.1:PORT`. Start one by name:
#
#     docker compose -f localstack/compose.yaml up --detach moto
#
# The images under localhost/ come from ./build-images.
services:
  # LocalStack's own image. Its ECS needs a token of a paid tier.
  localstack:
    image: localstack/localstack:2026.06.0
    environment:
      LOCALSTACK_AUTH_TOKEN:
      DISABLE_EVENTS: "1"
    ports: ["127.0.0.1:4566:4566"]

  # Open-source LocalStack: EC2, IAM, S3, SQS and more, but no ECS.
  localstack-open:
    image: localhost/permadiff/localstack
    pull_policy: never
    ports: ["127.0.0.1:4567:4566"]

  ministack:
    image: localhost/permadiff/ministack
    pull_policy: never
    ports: ["127.0.0.1:4568:4566"]

  moto:
    image: localhost/permadiff/moto
    pull_policy: never
    ports: ["127.0.0.1:5000:5000"]
