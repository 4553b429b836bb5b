# A tag `vVERSION` makes a GitHub release with binaries and wheels. Nothing goes to a registry.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  # A trial: it builds everything and releases nothing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # On Linux it builds in a container, so that the binary runs with glibc 2.17 and later.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --out wheels
      - name: Try the wheel
        run: |
          python -m pip install --no-index --find-links wheels ptxfmt
          ptxfmt --check examples
      - name: Compare the tag with the version
        if: github.ref_type == 'tag'
        run: test "v$(ptxfmt --version | cut -d ' ' -f 2)" = "$GITHUB_REF_NAME"
      - name: Pack the binary
        run: |
          name="ptxfmt-$TARGET"
          mkdir -p dist "$name/completions"
          cp wheels/*.whl dist
          cp LICENSE README.md "$name"
          ptxfmt man >"$name/ptxfmt.1"
          ptxfmt completions bash >"$name/completions/ptxfmt.bash"
          ptxfmt completions zsh >"$name/completions/_ptxfmt"
          ptxfmt completions fish >"$name/completions/ptxfmt.fish"
          ptxfmt completions powershell >"$name/completions/_ptxfmt.ps1"
          if [ "$RUNNER_OS" = Windows ]; then
            cp "$(command -v ptxfmt.exe)" "$name"
            7z a "dist/$name.zip" "$name"
          else
            cp "$(command -v ptxfmt)" "$name"
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum ptxfmt-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ptxfmt-* SHA256SUMS
