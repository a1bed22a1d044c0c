# Builds the release on Linux, and tests it on the systems that it is for.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  libraries:
    # The oldest, so that what it links runs on the most systems.
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src
      - run: sudo apt-get update && sudo apt-get install -y llvm gcc-mingw-w64-x86-64-posix
      - run: ffi/release.sh release
      - uses: actions/upload-artifact@v4
        with:
          name: libraries
          path: release

  test:
    needs: libraries
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, system: linux, cpu: x86_64 }
          - { runner: windows-2022, system: windows, cpu: x86_64 }
          - { runner: macos-14, system: macos, cpu: arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      SYSTEM: ${{ matrix.system }}
      CPU: ${{ matrix.cpu }}
    steps:
      # Fixtures and scripts must keep their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: libraries
          path: release
      - uses: actions/setup-dotnet@v4
        with:
          dotnet-version: 8.0.x
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked --workspace --features std
      - run: cargo build --locked --release -p tickwire-host
      - name: Unpack
        run: for file in release/*.tgz release/*-"$SYSTEM"-*; do cmake -E tar xf "$file"; done
      - name: The C++ tests
        run: |
          archive=$(realpath tickwire-*-"$SYSTEM"-*)
          cmake -S tests/cpp -B build -DCMAKE_PREFIX_PATH="$archive" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_DEBUG="$PWD/bin"
          cmake --build build --config Debug --parallel
          PATH=$archive/bin:$PATH bin/tests
      - run: tests/platforms/play tickwire-*-"$SYSTEM"-* package target/release/tickwire
      - name: Pack the command
        run: |
          file=tickwire
          [[ $SYSTEM != windows ]] || file=tickwire.exe
          cp "target/release/$file" .
          cmake -E tar czf "tickwire-command-$SYSTEM-$CPU.tar.gz" "$file" LICENSE-APACHE LICENSE-MIT
      - uses: actions/upload-artifact@v4
        with:
          name: command-${{ matrix.system }}
          path: tickwire-command-*
