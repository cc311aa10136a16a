# Gives Copilot's cloud agent gittrail. `gittrail init --print copilot` fills the placeholders in.
on: workflow_dispatch
jobs:
  copilot-setup-steps: # The job must have this name.
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/gittrail/hooks/action@COMMIT
        with:
          check: none
