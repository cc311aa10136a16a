#!/bin/sh
# The main job in a throwaway repository. Usage: sh docs/demo.sh [path to gittrail]
set -eu
program=$(command -v "${1:-gittrail}") || { echo "gittrail was not found. Give its path." >&2; exit 2; }
PATH="$(cd "$(dirname "$program")" && pwd):$PATH"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat

step() {
  printf '\n$ %s\n' "$1"
  eval "$1"
}

git init -q -b main
git config user.name Demo
git config user.email demo@example.invalid
gittrail init >/dev/null 2>&1
git add -A
git commit -q -m "Set up gittrail"

echo "# An agent does a piece of work, and its record is committed."
step 'id=$(gittrail op open "Fix the VAT rounding" --actor demo-agent)'
step 'echo "VAT = round(net * 0.2, 2)" > vat.py && git add vat.py && git commit -q -m "Fix the VAT rounding"'
step 'gittrail op close --outcome done --commit HEAD'
step 'git show --stat --format="%h %B"'
step 'gittrail why vat.py:1'

printf '\n# Someone rewrites what happened.\n'
step 'sed -i.bak s/demo-agent/someone-else/ kitty-ops/$id.jsonl && rm kitty-ops/*.bak'
if step 'git commit -q -a -m "Tidy up"'; then
  echo "The gate should have refused that commit." >&2
  exit 1
fi

printf '\n# The gate refused the commit. One command puts the record back.\n'
step 'gittrail gate --fix'
step 'gittrail gate'
