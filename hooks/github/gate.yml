# Copy to .github/workflows/, and make the job `gittrail` a required check on the primary branch.
# Replace OWNER/gittrail with the repository that you get gittrail from, and COMMIT with a commit of it.
name: gittrail

on:
  pull_request:
  merge_group:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

jobs:
  gittrail:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: OWNER/gittrail/hooks/action@COMMIT
