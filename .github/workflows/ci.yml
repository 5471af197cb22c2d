name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - run: cargo test --locked

  oldest-rust:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.89 --profile minimal
      - run: cargo +1.89 check --locked

  conformance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Allow the namespaces that keep BMad's installer off the network
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  package:
    if: startsWith(github.ref, 'refs/tags/')
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, targets: x86_64-unknown-linux-gnu x86_64-pc-windows-gnu }
          - { os: ubuntu-24.04-arm, targets: aarch64-unknown-linux-gnu }
          - { os: macos-latest, targets: aarch64-apple-darwin x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - run: .ci/package ${{ matrix.targets }}
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: target/dist/

  release:
    needs: [test, oldest-rust, conformance, package]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # Each job has made the same launcher.
          mkdir dist
          for directory in ./*-*/; do cp "$directory"* dist/; done
          gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
