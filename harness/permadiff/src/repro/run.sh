#!/bin/sh
# Reproduces @ID@.
set -u

usage() {
  cat >&2 <<'END'
usage:
@MODES@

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
@FAILED@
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
  mkdir -p plugin && ln -sf "$binary" plugin/terraform-provider-@NAME@
  echo 'provider_installation {
  dev_overrides { "@SOURCE@" = "plugin" }
}' >cli.tfrc
  export TF_CLI_CONFIG_FILE="$work/cli.tfrc"
}

destroy() { program destroy -no-color -input=false -auto-approve -refresh=false >log 2>&1; }
use_earlier() { @EARLIER@; }

finish() {
  result=$?
  # The provider may be unable to read the state that its earlier version wrote.
  if grep -qs '"instances"' terraform.tfstate && [ -z "$server" ] &&
    ! destroy && ! { use_earlier && destroy; }; then
    cat log >&2
    [ -n "$url" ] || fail_run "could not destroy what was made; its state is in $work"
    echo "run.sh: the emulator keeps what it could not destroy" >&2
  fi
  [ -z "$server" ] || { kill "$server" && wait "$server"; }
  cd / && rm -rf "$work"
  exit "$result"
}

[ $# = 1 ] || usage
url='' server='' start=$PWD
case $1 in
  @PATTERN@) ;;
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

@SERVER@

@STEPS@
