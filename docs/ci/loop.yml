# Runs a loop for each task in a job of its own, and opens a draft for each one that passes.
name: Loop
on:
  workflow_dispatch:
    inputs:
      tasks:
        description: The tasks, as a JSON list such as ["Fix the cart", "Add a coupon field"]
        required: true
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  loop:
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        task: ${{ fromJSON(inputs.tasks) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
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
      - name: Install agy
        env:
          INSTALL: ${{ vars.AGY_INSTALL_COMMAND }}
        run: bash -eo pipefail -c "$INSTALL"
      - name: Run the loop
        env:
          TASK: ${{ matrix.task }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        run: >-
          perigee loop start --agent agy --sign-in api-key --worktree
          --max-cost 5 --max-time 90m -- "$TASK"
      - name: Show the receipt
        if: ${{ !cancelled() }}
        run: perigee loop show --markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Pack the branch
        run: |
          work="$RUNNER_TEMP/work"
          mkdir "$work"
          perigee loop show --json > "$RUNNER_TEMP/run.json"
          jq -r '.task | split("\n")[0][:100]' "$RUNNER_TEMP/run.json" > "$work/title"
          perigee loop show --markdown > "$work/receipt.md"
          branch=$(jq -r .branch "$RUNNER_TEMP/run.json")
          git bundle create "$work/branch.bundle" "HEAD..$branch"
      - uses: actions/upload-artifact@v4
        with:
          name: task-${{ strategy.job-index }}
          path: ${{ runner.temp }}/work

  # Only this job can write to the repository, and it runs none of the agent's code.
  propose:
    needs: loop
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: task-*
          path: ${{ runner.temp }}/tasks
      - name: Open a draft for each task that passed
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          shopt -s globstar nullglob
          number=0
          for bundle in "$RUNNER_TEMP"/tasks/**/branch.bundle; do
            work=$(dirname "$bundle")
            number=$((number + 1))
            branch="perigee/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-$number"
            git fetch "$bundle" "$(git bundle list-heads "$bundle" | head -1 | cut -d' ' -f2)"
            git push origin "FETCH_HEAD:refs/heads/$branch"
            gh pr create --draft --base "$GITHUB_REF_NAME" --head "$branch" \
              --title "$(cat "$work/title")" --body-file "$work/receipt.md"
          done
