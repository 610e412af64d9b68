resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "this" {
  count      = 2
  vpc_id     = aws_vpc.this.id
  cidr_block = cidrsubnet(aws_vpc.this.cidr_block, 8, count.index)
}

resource "aws_security_group" "this" {
  vpc_id = aws_vpc.this.id
}

resource "aws_route53_resolver_endpoint" "this" {
  name               = "inbound"
  direction          = "INBOUND"
  security_group_ids = [aws_security_group.this.id]

  dynamic "ip_address" {
    for_each = aws_subnet.this

    content {
      subnet_id = ip_address.value.id
    }
  }
}
