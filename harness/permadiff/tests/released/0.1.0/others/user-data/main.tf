resource "aws_launch_template" "this" {
  name_prefix   = "permadiff-"
  image_id      = "ami-12c6146b"
  instance_type = "t3.micro"
  user_data     = base64encode(file("${path.module}/boot.sh"))
}

resource "aws_instance" "this" {
  launch_template {
    id      = aws_launch_template.this.id
    version = aws_launch_template.this.latest_version
  }
}
