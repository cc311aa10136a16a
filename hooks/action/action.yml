name: gittrail gate
description: Fails when a change edits, drops or reorders a frozen record of the audit trail.

inputs:
  check:
    description: >-
      What to check: `event` for the commits that the event brings, `all` for all history,
      or `none` to only put gittrail on PATH.
    default: event
  require-ops:
    description: Whether to also fail on changes that no Op accounts for.
    default: "false"
  junit:
    description: A file to write the verdict to as JUnit XML.
    default: ""
  working-directory:
    description: Where the repository is checked out.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # From this Action's own source, so the ref after `uses:` pins gittrail too.
    # -I keeps a folder named pip or venv in the checkout from being imported.
    - name: Install gittrail
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv --clear "$RUNNER_TEMP/gittrail"
        "$RUNNER_TEMP/gittrail/bin/python" -I -m pip install --quiet --no-compile "$GITHUB_ACTION_PATH/../.."
        mkdir "$RUNNER_TEMP/gittrail/command"
        ln -s ../bin/gittrail "$RUNNER_TEMP/gittrail/command/gittrail"
        echo "$RUNNER_TEMP/gittrail/command" >> "$GITHUB_PATH"

    # A failed fetch is left for the gate to report, since it knows what is missing and how to get it.
    - name: Fetch the history
      if: inputs.check != 'none'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BEFORE: ${{ github.event_name == 'push' && github.event.before || '' }}
        PROPOSED: ${{ github.event.pull_request.head.sha }}
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --no-tags --unshallow --filter=blob:none origin '+refs/heads/*:refs/remotes/origin/*' || true
        fi
        # A forced push leaves its previous tip on no branch, and a fork's commits are on none either.
        for commit in "$BEFORE" "$PROPOSED"; do
          if [[ $commit =~ ^[0-9a-f]+$ && ! $commit =~ ^0+$ ]] && ! git cat-file -e "$commit" 2>/dev/null; then
            git fetch --quiet --no-tags origin "$commit" || true
          fi
        done

    - name: Run the gate
      if: inputs.check != 'none'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CHECK: ${{ inputs.check }}
        REQUIRE_OPS: ${{ inputs.require-ops }}
        JUNIT: ${{ inputs.junit }}
      run: |
        command=(gittrail gate)
        case $CHECK in
          event) ;;
          all) command+=(--all) ;;
          *) echo "::error::The input check must be event, all or none." && exit 2 ;;
        esac
        case $REQUIRE_OPS in
          [Ff]alse | FALSE) ;;
          [Tt]rue | TRUE) [ "$GITHUB_EVENT_NAME" = schedule ] || command+=(--require-ops) ;;
          *) echo "::error::The input require-ops must be true or false." && exit 2 ;;
        esac
        "${command[@]}" ${JUNIT:+"--junit=$JUNIT"}
