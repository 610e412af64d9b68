variable "names" {
  type    = list(string)
  default = []
}
variable "tags" {
  type    = map(string)
  default = { a = 1 }
}
variable "absent" {
  type    = set(number)
  default = null
}
variable "mixed" {
  type    = list(any)
  default = [{ value = 80 }, { value = "x" }]
}
variable "rules" {
  type    = list(object({ port = optional(number, 80), hosts = optional(set(string)) }))
  default = [{}, { hosts = ["b", "a"] }]
}
