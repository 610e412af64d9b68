#!/bin/sh
# Reproduces converges-host-port-added-114b87 (perpetual diff).
set -u

usage() {
  cat >&2 <<'END'
usage:
  run.sh twin  starts `permadiff serve`, and needs no account
  run.sh URL   uses the emulator that listens there
  run.sh aws   uses YOUR AWS account and region, and destroys what it made

TF names the program (default: tofu, or else terraform), and PROVIDER a provider binary to test in
place of the pinned one.
Exit status: 1 the bug is there, 0 it is not, 2 the run failed, 3 the output needs reading.
END
  exit 2
}

fail_run() { echo "run.sh: $1" >&2; exit 2; }
seen() { echo "REPRODUCED: $1"; exit 1; }
not_seen() { echo "NOT REPRODUCED: $1"; exit 0; }

# Runs the program, and keeps its output in `log`. Status 2 is a plan with changes.
step() {
  echo "\$ ${TF##*/} $*"
  verb=$1
  shift
  program "$verb" -no-color "$@" >log 2>&1
  status=$?
  cat log
  [ "$status" = 0 ] || { [ "$status" = 2 ] && [ "$verb" = plan ]; } || failed
}

failed() {
  fail_run "$verb failed"
}

# Takes the provider from `permadiff`, or from the registry for a run that has a network.
use_provider() {
  binary=$2
  if [ -z "$binary" ] && uses_registry; then
    [ ! -f cli.tfrc ] || unset TF_CLI_CONFIG_FILE
    program init -no-color -input=false -upgrade || fail_run "cannot install the provider"
    return
  fi
  [ -n "$binary$1" ] || fail_run "this was found on a local build; set PROVIDER to its path"
  [ -n "$binary" ] || binary=$(permadiff providers fetch "$1") || fail_run "cannot get $1; set PROVIDER"
  [ -x "$binary" ] || fail_run "$binary is not an executable"
  mkdir -p plugin && ln -sf "$binary" plugin/terraform-provider-aws
  echo 'provider_installation {
  dev_overrides { "hashicorp/aws" = "plugin" }
}' >cli.tfrc
  export TF_CLI_CONFIG_FILE="$work/cli.tfrc"
}

destroy() { program destroy -no-color -input=false -auto-approve -refresh=false >log 2>&1; }
use_earlier() { false; }

finish() {
  result=$?
  # The provider may be unable to read the state that its earlier version wrote.
  if grep -qs '"instances"' terraform.tfstate && [ -z "$server" ] &&
    ! destroy && ! { use_earlier && destroy; }; then
    cat log >&2
    fail_run "could not destroy what was made; its state is in $work"
  fi
  [ -z "$server" ] || { kill "$server" && wait "$server"; }
  cd / && rm -rf "$work"
  exit "$result"
}

[ $# = 1 ] || usage
url='' server='' start=$PWD
case $1 in
  twin | aws | http://?* | https://?*) ;;
  *) usage ;;
esac
TF=$(command -v "${TF:-tofu}" || { [ -z "${TF:-}" ] && command -v terraform; }) ||
  fail_run "cannot find tofu or terraform; set TF"
PROVIDER=${PROVIDER:-}
case $TF in /*) ;; *) TF=$PWD/$TF ;; esac
case $PROVIDER in '' | /*) ;; *) PROVIDER=$PWD/$PROVIDER ;; esac
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 2
work=$(mktemp -d) && cd "$work" || exit 2
trap finish EXIT
trap 'exit 130' HUP INT TERM
cp -R "$here"/* . && rm -rf terraform.tfstate* || exit 2

case $1 in
  *[!A-Za-z0-9:/._-]*) usage ;;
  *://*) url=$1 ;;
esac

uses_registry() { [ -z "$url" ]; }

# Away from AWS, the program sees none of your credentials and can reach only this machine.
program() {
  if [ -z "$url" ]; then
    "$TF" "$@"
  else
    env -i PATH="$PATH" HOME="$work" TF_CLI_CONFIG_FILE="$work/cli.tfrc" CHECKPOINT_DISABLE=1 \
      AWS_EC2_METADATA_DISABLED=true HTTP_PROXY=http://127.0.0.1:0 HTTPS_PROXY=http://127.0.0.1:0 \
      NO_PROXY="$host" AWS_ENDPOINT_URL="$url" "$TF" "$@"
  fi
}

if [ "$1" = twin ]; then
  command -v permadiff >/dev/null || fail_run "permadiff is not on PATH"
  mkfifo address
  permadiff serve >address 2>log &
  server=$!
  read -r url <address || fail_run "permadiff serve did not start: $(cat log)"
fi
host=${url#*://}
host=${host%%[:/]*}
[ -z "$url" ] || cat >provider.tf <<END
provider "aws" {
  region                  = "us-east-1"
  access_key              = "permadiff"
  secret_key              = "permadiff"
  max_retries             = 1
  skip_metadata_api_check = true

  endpoints {
    ec2 = "$url"
    ecs = "$url"
    iam = "$url"
    sts = "$url"
  }
}
END

use_provider 'aws@6.46.0' "$PROVIDER"
step apply -input=false -auto-approve
step apply -input=false -auto-approve
step plan -input=false -detailed-exitcode
[ "$status" = 2 ] || not_seen 'the plan is empty'
seen 'aws_ecs_task_definition is replaced on every apply'
