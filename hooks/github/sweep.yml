# Goes into .github/workflows/. `gittrail init --print sweep` fills the placeholders in.
name: gittrail sweep

# Closes the Ops that were left open, in one pull request a week. Forges run no merge driver, so sweeps
# made on several branches would conflict there. The secret SWEEP_TOKEN must be able to push and to open
# pull requests: one opened with GITHUB_TOKEN does not start the gate.
on:
  schedule:
    - cron: "43 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency: gittrail-sweep

jobs:
  sweep:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          token: ${{ secrets.SWEEP_TOKEN }}
      - uses: OWNER/gittrail/hooks/action@COMMIT
        with:
          check: none
      - name: Close the stale Ops
        env:
          GH_TOKEN: ${{ secrets.SWEEP_TOKEN }}
        run: |
          git config user.name "gittrail sweep"
          git config user.email "gittrail-sweep@users.noreply.github.com"
          git switch --quiet --force-create gittrail-sweep
          gittrail doctor ops --close-stale --threshold 168
          # With `[commit] enabled = false` the sweep leaves the commit to us.
          git add -- kitty-ops
          git diff --cached --quiet || git commit --quiet -m "Close stale Ops"
          if [ "$(git rev-parse HEAD)" != "$GITHUB_SHA" ]; then
            git push --force origin gittrail-sweep
            if [ -z "$(gh pr list --head gittrail-sweep --json number --jq '.[].number')" ]; then
              gh pr create --head gittrail-sweep --title "Close stale Ops" --body "These Ops were open for over a week."
            fi
          fi
