name: Pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: pull-request-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install --profile default
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo test --locked --workspace

  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install --profile default
      - uses: Swatinem/rust-cache@v2
      - run: cargo install --locked --path harness/permadiff --root . --target-dir target
      # The version, the seed and the cases are fixed, so that only the change can turn this red.
      - run: .ci/nightly all
        env:
          PERMADIFF: bin/permadiff
          NIGHTLY_PROVIDER: aws@6.46.0
          NIGHTLY_SOURCE: registry
          NIGHTLY_SEED: 1
          NIGHTLY_SHARDS: 1
          NIGHTLY_OPTIONS: --cases 500
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: nightly.out/report
          overwrite: true
