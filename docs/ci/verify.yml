# Proves that each pull request passes the checks of its base, with the tests as they were written.
name: Verify
on: pull_request
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/cache@v4
        id: perigee
        with:
          path: ~/.local/bin/perigee
          key: perigee-${{ runner.os }}-${{ runner.arch }}-${{ vars.PERIGEE_COMMIT }}
      - name: Install Perigee
        if: steps.perigee.outputs.cache-hit != 'true'
        working-directory: ${{ runner.temp }}
        env:
          URL: ${{ vars.PERIGEE_URL }}
          COMMIT: ${{ vars.PERIGEE_COMMIT }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --no-default-features --root ~/.local \
            --git "$URL" --rev "$COMMIT" perigee-app
      - run: echo "$HOME/.local/bin" >> "$GITHUB_PATH"
      # Install what your checks need here, such as `npm ci`.
      - name: Verify
        env:
          BASE: origin/${{ github.base_ref }}
        run: perigee verify --base "$BASE" --markdown | tee -a "$GITHUB_STEP_SUMMARY"
