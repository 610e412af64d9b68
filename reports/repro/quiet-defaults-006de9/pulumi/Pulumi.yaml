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
            "image": "registry.example/app:1.2",
            "memory": 128
          }
        ]
