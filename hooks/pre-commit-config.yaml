# For .pre-commit-config.yaml. `gittrail init --print pre-commit` fills the placeholders in.
default_install_hook_types: [pre-commit, pre-merge-commit, pre-push]
exclude: ^kitty-ops/ # Keeps formatters off the trail. The gate runs regardless.
repos:
  - repo: https://HOST/OWNER/gittrail.git
    rev: "COMMIT"
    hooks:
      - id: gittrail-gate
      - id: gittrail-gate-push
