program() { CHECKPOINT_DISABLE=1 "$TF" "$@"; }
uses_registry() { ! command -v permadiff >/dev/null; }

if [ "${1%.tf}" != "$1" ]; then
  case $1 in /*) file=$1 ;; *) file=$start/$1 ;; esac
  # A module can require a provider only once, unless the second time is in an override file.
  name=provider.tf
  ! grep -qs required_providers "$file" || name=provider_override.tf
  [ "$name" = provider.tf ] || echo 'provider "@NAME@" {}' >provider.tf
  cp "$file" "$name" || fail_run "cannot read $1"
fi
