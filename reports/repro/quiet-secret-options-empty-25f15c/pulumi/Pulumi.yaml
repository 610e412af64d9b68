name: repro
runtime: yaml
resources:
  example:
    type: aws:ecs:TaskDefinition
    properties:
      family: "example"
      containerDefinitions: |
        [
          {
            "name": "web",
            "image": "registry.example/app:1.2",
            "memory": 128,
            "user": "0",
            "firelensConfiguration": {
              "type": "fluentd"
            }
          },
          {
            "name": "app",
            "image": "nginx",
            "memory": 128,
            "logConfiguration": {
              "logDriver": "awsfirelens"
            }
          }
        ]
