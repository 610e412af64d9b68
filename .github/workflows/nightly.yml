name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:
    inputs:
      provider:
        description: The provider to test
        default: aws@latest
      seed:
        description: The seed, to repeat a night (by default the date)

permissions:
  contents: read

concurrency:
  group: nightly

env:
  PERMADIFF: bin/permadiff
  NIGHTLY_SOURCE: registry
  NIGHTLY_SHARDS: 4
  NIGHTLY_OPTIONS: --time 30m

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    outputs:
      provider: ${{ steps.plan.outputs.provider }}
      seed: ${{ steps.plan.outputs.seed }}
      shards: ${{ steps.plan.outputs.shards }}
      localstack: ${{ steps.plan.outputs.localstack }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install --profile default
      - uses: Swatinem/rust-cache@v2
      - run: cargo install --locked --path harness/permadiff --root . --target-dir target
      - id: plan
        run: .ci/nightly plan >>"$GITHUB_OUTPUT"
        env:
          NIGHTLY_PROVIDER: ${{ inputs.provider }}
          NIGHTLY_SEED: ${{ inputs.seed }}
          LOCALSTACK_AUTH_TOKEN: ${{ secrets.LOCALSTACK_AUTH_TOKEN }}
      - uses: actions/upload-artifact@v6
        with:
          name: permadiff
          path: bin/permadiff
          retention-days: 3

  shard:
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          name: permadiff
          path: bin
      - run: chmod +x bin/permadiff && .ci/nightly shard "$SHARD"
        env:
          SHARD: ${{ matrix.shard }}
          NIGHTLY_PROVIDER: ${{ needs.plan.outputs.provider }}
          NIGHTLY_SEED: ${{ needs.plan.outputs.seed }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: run-shard-${{ matrix.shard }}
          path: nightly.out/runs
          overwrite: true

  localstack:
    needs: plan
    if: needs.plan.outputs.localstack == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          name: permadiff
          path: bin
      - run: chmod +x bin/permadiff && .ci/nightly localstack
        env:
          NIGHTLY_PROVIDER: ${{ needs.plan.outputs.provider }}
          NIGHTLY_SEED: ${{ needs.plan.outputs.seed }}
          LOCALSTACK_AUTH_TOKEN: ${{ secrets.LOCALSTACK_AUTH_TOKEN }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: run-localstack
          path: nightly.out/runs
          overwrite: true

  server:
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        provider: [kubernetes, postgresql, vault]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          name: permadiff
          path: bin
      - uses: mamba-org/setup-micromamba@v2
      - run: chmod +x bin/permadiff && .ci/nightly server "$PROVIDER"
        env:
          PROVIDER: ${{ matrix.provider }}
          NIGHTLY_SEED: ${{ needs.plan.outputs.seed }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: report-${{ matrix.provider }}
          path: nightly.out/${{ matrix.provider }}
          overwrite: true

  emulator:
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          name: permadiff
          path: bin
      - run: chmod +x bin/permadiff && .ci/nightly emulator
        env:
          NIGHTLY_PROVIDER: ${{ needs.plan.outputs.provider }}
          NIGHTLY_SEED: ${{ needs.plan.outputs.seed }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: report-aws
          path: nightly.out/aws
          overwrite: true

  # The ignored tests run here, since they need Docker and some twenty providers.
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install --profile default
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  targets:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install --profile default
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: fuzz
      - run: cargo install --locked cargo-fuzz
      # A cache cannot be overwritten, so each night starts from the latest and saves its own.
      - uses: actions/cache/restore@v5
        with:
          path: fuzz/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-
      - run: .ci/nightly targets
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v5
        with:
          path: fuzz/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: crashes
          path: fuzz/artifacts
          overwrite: true

  report:
    needs: [plan, shard, localstack]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          name: permadiff
          path: bin
      - uses: actions/download-artifact@v6
        with:
          pattern: run-*
          merge-multiple: true
          path: nightly.out/runs
      - run: chmod +x bin/permadiff && .ci/nightly report
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: nightly.out/report
          overwrite: true
