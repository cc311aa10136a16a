"""What a shell line can do to files, which tests it runs, and what of it may be kept."""

from __future__ import annotations

import os
import re
from zlib import crc32

from gittrail.capture.observing.runners import is_runner, launched, runs_no_test, selection, word_set
from gittrail.privacy.commands import command_names, simple_commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Literal

    from gittrail.capture.observing.observations import Effect, ShellStep
    from gittrail.privacy.policy import Privacy

MAX_LINE_LENGTH = 200_000
_MOST_STEPS = 50

_READERS = word_set("""ls cat head tail wc grep rg pwd cd pushd popd echo printf which stat file du df
    tree diff cut tr jq nl date true false test [ sleep export set ps basename dirname realpath find""")
_WRITING_OPTIONS = {"find": ("-exec", "-ok", "-delete", "-fp", "-fls"), "tree": ("-o",), "rg": ("--pre",)}
_PRINTS_LINES = r"(?:[\d,$+~;=pq ]|/[^/\\]*/)+"
_VCS_READERS = word_set(
    "status log diff show blame grep branch tag remote rev-parse ls-files fetch reflog describe"
)
_VCS_KEEPERS = word_set("add commit push update-index")
_GIT_COPIERS = "restore read-tree checkout-index sparse-checkout subtree"
"""They put stored text on the disk, and the reflog does not say from where."""
_GIT_BRINGERS = word_set(
    f"pull merge rebase switch checkout reset stash cherry-pick revert am worktree bisect {_GIT_COPIERS}"
)
_GIT_PRINTERS = word_set("diff show format-patch archive stash")
_GIT_COMMITTERS = word_set("commit merge pull rebase cherry-pick revert am")
_JJ_BRINGERS = word_set("edit new undo redo restore rebase abandon next prev op")
_UNTRACEABLE = word_set(f"{_GIT_COPIERS} --squash --no-commit -n -- --ours --theirs")
_ADDS_WORKTREE = ["git", "worktree", "add"]
_HARMLESS_REDIRECTIONS = (">&1", ">&2", ">/dev/null", "> /dev/null")


class ShellLine:
    def __init__(self, line: str, own_tests: Sequence[str], notable: Sequence[str]) -> None:
        self._commands = [(_bare(words), join) for words, join in simple_commands(line[:MAX_LINE_LENGTH])]
        self._own_tests, self._notable = own_tests, notable
        for harmless in _HARMLESS_REDIRECTIONS:
            line = line.replace(harmless, "")
        self._may_write = len(line) > MAX_LINE_LENGTH or any(sign in line for sign in (">", "$(", "`"))
        programs = [" ".join(words[: 1 + (words[0] == "git")]) for words, _ in self._commands]
        self._redirects = ">" in line or "tee" in programs
        self._unpacks = not {"patch", "git apply", "tar"}.isdisjoint(programs)
        self._effects = [self._effect(words) for words, _ in self._commands]

    @property
    def effect(self) -> Effect:
        effects = {*self._effects, *["writes"] * (self._may_write or not self._effects)}
        if effects & {"brings", "tangled"}:
            return "brings" if "writes" not in effects else "tangled" if "tangled" in effects else "mixed"
        return "writes" if effects & {"writes", "keeps"} else "tests" if "tests" in effects else "reads"

    @property
    def leaves_a_job(self) -> bool:
        return any(join == "&" for _, join in self._commands) and self._commands[-1][0] != ["wait"]

    @property
    def folders(self) -> list[str]:
        """Words that may lead to another checkout."""
        return [
            word
            for words, _ in self._commands
            for word in words[1:]
            if words[0] in ("cd", "pushd")
            or words[:3] == _ADDS_WORKTREE
            or word.startswith(("/", "../", "~/"))
        ][:_MOST_STEPS]

    def steps(self, privacy: Privacy, folder: str) -> list[ShellStep]:
        steps = []
        for position, (words, _) in enumerate(self._commands[:_MOST_STEPS]):
            kept = privacy.commands != "none" and not privacy.problem
            names = list(map(privacy.name, command_names(words))) if kept else []
            step: ShellStep = {"names": names, "shows": self._shows(position)}
            if words[0] in ("cd", "pushd"):
                folder = _entered(folder, words[-1])
            if self._effects[position] == "tests" and not runs_no_test(run := launched(words)):
                step["test"] = [_hash([folder, run[0]]), _hash([folder, *selection(run)])]
                step["then_writes"] = "writes" in self._effects[position:]
                step["guards_commit"] = self._guards_commit(position)
            if words[0] == "git" and words[1:2] in (["checkout"], ["restore"], ["reset"]):
                step["discards"] = True
            if words[:3] == _ADDS_WORKTREE:
                step["adds_worktree"] = True
            if _uncovers(words):
                step["uncovers"] = True
            if _rewrites_a_remote(words) or _matches(words, self._notable):
                step["notable"] = True
            if words[0] == "git" and self._effects[position] != "reads":
                step["commits"] = True
            steps.append(step)
        return steps

    def _shows(self, position: int) -> Literal["always", "success", "never"]:
        """When the exit status of the whole line is also that of this command."""
        joins = ["", *(join for _, join in self._commands)]
        if joins[position] == "||" or not set(joins[position + 1 :]) <= {"&&", ""}:
            return "never"
        # If the line fails, the last command did, unless one before it could fail first.
        start = max(at for at in range(position + 1) if joins[at] not in ("&&", "|"))
        reached = all(effect == "reads" for effect in self._effects[start:position])
        return "always" if reached and position == len(self._commands) - 1 else "success"

    def _guards_commit(self, position: int) -> bool:
        joins = ["", *(join for _, join in self._commands)]
        for at, (words, _) in enumerate(self._commands):
            if words[0] == "git" and "".join(words[1:2]) in _GIT_COMMITTERS:
                return joins[position] != "||" and set(joins[position + 1 : at + 1]) == {"&&"}
        return False

    def _effect(self, words: list[str]) -> str:
        program, subcommand = words[0], "".join(words[1:2])
        if _matches(words, self._own_tests) or is_runner(launched(words)):
            return "tests"
        if program == "git" and subcommand in ("show", "cat-file") and self._redirects and ":" in words[-1]:
            return "tangled"
        prints_history = words[:3] == ["gh", "pr", "diff"] or (
            program == "git" and subcommand in _GIT_PRINTERS
        )
        if prints_history and self._unpacks:
            return "tangled"
        if program in ("git", "jj") and subcommand in _VCS_READERS:
            return "writes" if any(word.startswith("--output") for word in words) else "reads"
        if program == "git" and subcommand in _GIT_BRINGERS:
            starts_a_branch = len(words) == 4 and words[2] in ("-b", "-B", "-c", "-C")
            if starts_a_branch:
                return "keeps"
            return "tangled" if _UNTRACEABLE.intersection(words) else "brings"
        if program == "jj" and subcommand in _JJ_BRINGERS:
            return "tangled"
        if words[:3] == ["gh", "pr", "checkout"]:
            return "brings"
        if program == "git" and subcommand in _VCS_KEEPERS:
            return "keeps"
        return "reads" if _only_reads(words) else "writes"


def _only_reads(words: list[str]) -> bool:
    program, *rest = words
    if program == "sed":  # A script can write and run commands, so only a choice of lines passes.
        is_plain = rest[:1] == ["-n"] and not any(word.startswith("-") for word in rest[1:])
        return is_plain and bool(re.fullmatch(_PRINTS_LINES, "".join(rest[1:2])))
    return program in _READERS and not any(
        word.startswith(_WRITING_OPTIONS.get(program, ())) for word in rest
    )


def _entered(folder: str, target: str) -> str:
    """A host gives the folder in which the line began, or the one to which its `cd` has already led."""
    entered = os.path.normpath(os.path.join(folder, target))
    is_there = folder.endswith(os.path.normpath(target).lstrip("./"))
    return entered if os.path.isdir(entered) and not is_there else folder


def _bare(words: list[str]) -> list[str]:
    """With the program's name alone, and a git subcommand straight after it. git's `-C` goes last."""
    program, rest, moved = words[0].rpartition("/")[2], words[1:], []
    while program == "git" and rest and rest[0].startswith("-"):
        length = 2 if rest[0] in ("-C", "-c") else 1
        moved += rest[1:2] if rest[0] == "-C" else []
        rest = rest[length:]
    return [program, *rest, *moved]


def _uncovers(words: list[str]) -> bool:
    forced = any(
        word == "--force" or (word[:1] == "-" and word[1:2] != "-" and "f" in word) for word in words
    )
    return (
        words[0] == "mv" or words[:2] == ["git", "update-index"] or (words[:2] == ["git", "add"] and forced)
    )


def _rewrites_a_remote(words: list[str]) -> bool:
    if words[:2] != ["git", "push"] or {"-n", "--dry-run"} & set(words):
        return False
    return any(
        word.startswith(("--force", "--delete", "--mirror", "--prune", "+", ":"))
        or (word[:1] == "-" and word[1:].isalpha() and not {"f", "d"}.isdisjoint(word))
        for word in words[2:]
    )


def _matches(words: list[str], beginnings: Iterable[str]) -> bool:
    """Whether the command begins with the words of one of them."""
    wanted = (_bare(beginning.split()) for beginning in beginnings if beginning.strip())
    return any(words[: len(start)] == start for start in wanted)


def _hash(words: list[str]) -> int:
    """Enough to tell a turn's commands apart, and too short to give up their values."""
    return crc32(" ".join(words).encode(errors="replace")) & 0xFFFF
