name: repro
runtime: yaml
resources:
  example:
    type: aws:ecs:TaskDefinition
    properties:
      family: "example"
      networkMode: "host"
      containerDefinitions: |
        [
          {
            "name": "app",
            "image": "nginx",
            "memory": 128,
            "portMappings": [
              {
                "containerPort": 80
              }
            ]
          }
        ]
