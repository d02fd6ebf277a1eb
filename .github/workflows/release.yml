# A tag such as v0.1.0 builds an archive and a wheel for each platform, and attaches them to a draft release, which a
# maintainer then publishes. Run by hand, it only builds. Nothing goes to a package index.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A binary needs a glibc as new as the one that it was linked to, so Linux builds in Debian 12 and not on the runner.
        include:
          - { runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { runner: macos-15, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      - name: Install Python
        if: runner.os == 'Linux'
        run: apt-get update && apt-get install --yes --no-install-recommends python3-venv

      - name: Install Rust
        if: runner.os == 'macOS'
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95

      - name: Build
        run: scripts/release dist

      - name: Install the wheel, and run the release gates with it
        run: |
          python3 -m venv "$RUNNER_TEMP/installed"
          "$RUNNER_TEMP/installed/bin/pip" install --no-index dist/*.whl
          cd "$RUNNER_TEMP"
          installed/bin/scopewell verify --data data

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  # Only this job may write, and it runs none of the repository's code.
  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true

      - name: Check the checksums
        run: sha256sum --check -- *.sha256

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *
