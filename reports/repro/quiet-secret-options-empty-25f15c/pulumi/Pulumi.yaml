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
            "name": "app",
            "image": "nginx",
            "memory": 128,
            "logConfiguration": {
              "logDriver": "json-file"
            }
          }
        ]
