# Builds the packages for each system, and keeps them as the run's artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux on offer, since its C library is the oldest that the packages will run on.
        system: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      # Components and digests depend on exact bytes.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - run: rustup toolchain install 1.95 --profile minimal && rustup override set 1.95
      - run: python bindings/package --out packages
      - name: Write a PDF from the installed wheel
        run: |
          python -m pip install packages/*.whl
          python -c 'import wasm_skill as it; print(it.Host(["skills"]).session("docs").call("convert-to-pdf", "convert", {"content": "Hi", "filename": "a.pdf"}).value)'
          wasm-skill --version
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.system }}
          path: packages
          if-no-files-found: error
