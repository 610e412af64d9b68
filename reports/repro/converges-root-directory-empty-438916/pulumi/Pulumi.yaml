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
            "memory": 128
          }
        ]
      volumes:
        - name: "data"
          efsVolumeConfiguration:
            fileSystemId: "fs-0123456789abcdef0"
            rootDirectory: ""
