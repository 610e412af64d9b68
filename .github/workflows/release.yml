name: Release

on:
  push:
    tags: ["v*"]
  # Builds the archives and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each builds for itself. An older Ubuntu links against an older glibc, which more users have.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install
      - run: cargo build --release --locked --package permadiff
      - run: target/release/permadiff fuzz --provider reference --cases 200
      - if: github.ref_type == 'tag'
        name: The tag names the version
        run: test "$(target/release/permadiff --version)" = "permadiff ${GITHUB_REF_NAME#v}"
      - run: .ci/archive target/release/permadiff dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: dist

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - run: sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tgz ./*.sha256
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
