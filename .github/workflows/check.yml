# What a pull request must pass. The outside suite is left out, since its data is not public.
name: Check

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    name: ${{ matrix.script }}
    strategy:
      fail-fast: false
      matrix:
        script: [test-quick, test, lint]
    # It has Google Chrome, which the tests drive.
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      # With debug information, the build would fill the runner's disk.
      CARGO_PROFILE_DEV_DEBUG: "false"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup default 1.95
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.script }}
          save-if: ${{ github.event_name == 'push' }}
      - name: Allow the user namespaces that the browsers' sandboxes need
        if: matrix.script == 'test'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/${{ matrix.script }}
