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
          s3filesVolumeConfiguration:
            fileSystemArn: "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0"
            rootDirectory: ""
