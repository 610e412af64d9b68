resource "aws_sfn_activity" "review" {
  name = "permadiff-review"
}
