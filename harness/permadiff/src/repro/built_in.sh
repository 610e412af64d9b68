if [ "$1" = server ]; then
  command -v permadiff >/dev/null || fail_run "permadiff is not on PATH"
  mkfifo block
  permadiff serve --backend @NAME@ >block 2>server.log &
  server=$!
  while IFS= read -r line; do
    printf '%s\n' "$line"
    [ "$line" != '}' ] || break
  done <block >provider.tf
  [ -s provider.tf ] || fail_run "permadiff serve did not start: $(cat server.log)"
  # Your own variables could point the provider at another server.
  program() {
    env -i PATH="$PATH" HOME="$work" TF_CLI_CONFIG_FILE="$work/cli.tfrc" CHECKPOINT_DISABLE=1 \
      TF_LOG="${TF_LOG:-}" HTTP_PROXY=http://127.0.0.1:0 HTTPS_PROXY=http://127.0.0.1:0 "$TF" "$@"
  }
fi
