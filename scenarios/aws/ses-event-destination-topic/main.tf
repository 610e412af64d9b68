resource "aws_ses_configuration_set" "mail" {
  name = "permadiff-mail"
}

resource "aws_ses_event_destination" "bounces" {
  name                   = "permadiff-bounces"
  configuration_set_name = aws_ses_configuration_set.mail.name
  matching_types         = ["bounce"]

  sns_destination {
    topic_arn = "arn:aws:sns:us-east-1:123456789012:orders"
  }
}
