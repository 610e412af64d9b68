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
      AWS_EC2_METADATA_DISABLED=true HTTP_PROXY=@PROXY@ HTTPS_PROXY=http://127.0.0.1:0 \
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
@ENDPOINTS@
  }
}
END
