"""The variables that git runs with, whatever the caller has set."""

import os

LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
_OUTPUT_VARIABLES = (
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_EXTERNAL_DIFF",
    "GIT_DIFF_OPTS",
)
_FIXED_VARIABLES = {
    "LC_ALL": "C",
    "GIT_FLUSH": "0",  # Otherwise git writes to a pipe once for every commit that it lists.
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",  # Reading must never hold index.lock against the user's own git.
    "GIT_TERMINAL_PROMPT": "0",
}


def neutral_environment() -> dict[str, str]:
    dropped = {*LOCATION_VARIABLES, *_OUTPUT_VARIABLES}
    return {key: value for key, value in os.environ.items() if key not in dropped} | _FIXED_VARIABLES
