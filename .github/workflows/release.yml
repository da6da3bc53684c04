# A tag such as v0.1.0 builds the installers, and drafts a release with them.
name: Release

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
        # The oldest Ubuntu with WebKitGTK 4.1, so that the .deb installs on all since.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -F "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      - name: Build
        env:
          APPLE_CERTIFICATE: ${{ runner.os == 'macOS' && secrets.APPLE_CERTIFICATE || '' }}
          APPLE_CERTIFICATE_PASSWORD: ${{ runner.os == 'macOS' && secrets.APPLE_CERTIFICATE_PASSWORD || '' }}
          APPLE_SIGNING_IDENTITY: ${{ runner.os == 'macOS' && secrets.APPLE_SIGNING_IDENTITY || '' }}
          APPLE_ID: ${{ runner.os == 'macOS' && secrets.APPLE_ID || '' }}
          APPLE_PASSWORD: ${{ runner.os == 'macOS' && secrets.APPLE_PASSWORD || '' }}
          APPLE_TEAM_ID: ${{ runner.os == 'macOS' && secrets.APPLE_TEAM_ID || '' }}
        run: |
          # A missing secret arrives empty, and the bundler would try it. With none, it signs ad hoc.
          for name in "${!APPLE_@}"; do [[ -n ${!name} ]] || unset "$name"; done
          scripts/package

      - name: Check the .deb
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y ./target/release/bundle/deb/*.deb
          grep -x Exec=perigee-app /usr/share/applications/Perigee.desktop
          /usr/bin/perigee --version
          /usr/bin/perigee-app --version
      - name: Check the bundle and its signature
        if: runner.os == 'macOS'
        run: |
          app=target/release/bundle/macos/Perigee.app
          codesign --verify --deep --strict --verbose=2 "$app"
          "$app/Contents/MacOS/perigee" --version
          "$app/Contents/MacOS/perigee-app" --version
      - name: Check the installer
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process -Wait (Get-Item target/release/bundle/nsis/*.exe).FullName /S
          Get-Item "$env:LOCALAPPDATA/Perigee/perigee-app.exe"
          & "$env:LOCALAPPDATA/Perigee/perigee.exe" --version

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          if-no-files-found: error
          path: |
            target/release/bundle/deb/*.deb
            target/release/bundle/dmg/*.dmg
            target/release/bundle/nsis/*.exe

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mkdir release && mv ./*/*/* release && cd release
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./* ../SHA256SUMS
