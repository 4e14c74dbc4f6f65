# Builds each platform and drafts a GitHub release. It publishes to no registry.
# Only x86-64 Linux is tested in full. A failure of another platform stops nothing, and the
# release's notes say how far each one got.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, tested: true }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, tested: false }
          - { platform: darwin-arm64, runner: macos-latest, tested: false }
          - { platform: win32-x64, runner: windows-latest, tested: false }
    runs-on: ${{ matrix.runner }}
    continue-on-error: ${{ !matrix.tested }}
    env:
      PLATFORM: ${{ matrix.platform }}
      BINARY: ${{ startsWith(matrix.platform, 'win32') && 'vetgate.exe' || 'vetgate' }}
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          package-manager-cache: false
      - run: python -m pip install uv==0.13.15
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
      - name: Build on Debian 11, so that glibc 2.31 is enough
        if: runner.os == 'Linux'
        run: >-
          docker run --rm --user "$(id -u):$(id -g)" --env CARGO_HOME=/tmp/cargo
          --volume "$PWD:/vetgate" --workdir /vetgate rust:1.95-bullseye
          cargo build --release --locked -p vetgate
      - name: Build
        if: runner.os != 'Linux'
        run: cargo build --release --locked -p vetgate
      - name: The tag names the binary's version
        if: github.ref_type == 'tag'
        run: test "$("target/release/$BINARY" --version)" = "vetgate ${GITHUB_REF_NAME#v}"
      - name: Allow user namespaces, which the full sandbox needs
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Review and gate a server through each package
        if: matrix.tested
        run: packaging/try "target/release/$BINARY"
      - name: Use the binary
        continue-on-error: ${{ !matrix.tested }}
        run: |
          mkdir dist
          python -X utf8 packaging/portable/main.py "target/release/$BINARY" |
            tee "dist/trials-$PLATFORM.txt"
      - name: Pack
        run: |
          uv run --script packaging/pack.py binary "target/release/$BINARY" dist
          cp LICENSE target/release
          python packaging/notices.py >target/release/THIRD-PARTY-LICENSES
          tar -czf "dist/vetgate-$PLATFORM.tar.gz" -C target/release \
            "$BINARY" LICENSE THIRD-PARTY-LICENSES
      - name: The wheel asks for no newer glibc
        if: runner.os == 'Linux'
        run: |
          [[ $(echo dist/*.whl) =~ manylinux_2_([0-9]+)_ ]]
          ((BASH_REMATCH[1] <= 31))
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  draft:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: python3 packaging/pack.py launcher dist
      - name: Say what was tested
        run: |
          test -f dist/vetgate-linux-x64.tar.gz
          {
            echo "| Platform | State |"
            echo "|---|---|"
            echo "| linux-x64 | Tested: its wheel and its npm package each reviewed and gated a server |"
            for platform in linux-arm64 darwin-arm64 win32-x64; do
              state="Not built: it failed to compile or to be packed"
              if [[ -f dist/vetgate-$platform.tar.gz ]]; then
                passed=$(grep -Eo '^[0-9]+ of [0-9]+' "dist/trials-$platform.txt" || echo none)
                state="NOT TESTED by the test suite. Trials passed: $passed. See trials-$platform.txt"
              fi
              echo "| $platform | $state |"
            done
          } >notes.md
      - working-directory: dist
        run: sha256sum vetgate* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
