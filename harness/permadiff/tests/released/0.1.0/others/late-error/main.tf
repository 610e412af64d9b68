resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_route_table" "this" {
  vpc_id = aws_vpc.this.id
  route {
  }
}
