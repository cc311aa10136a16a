"""The gate's rules: what each violation says, and the way out of it."""

from typing import Literal, NamedTuple


class GateRule(NamedTuple):
    message: str
    """Follows the path. `{}` is what the finding adds."""
    remedy: Literal["restore", "remove"] | None
    """What `gate --fix` does to the path."""
    advice: str = ""
    """What a person does where `--fix` does nothing."""
    takes_a_rebase: bool = False


RULES = {
    "modified": GateRule("was edited", "restore"),
    "deleted": GateRule("was deleted or renamed", "restore"),
    "mode_changed": GateRule("has another file mode", "restore"),
    "type_changed": GateRule("is no longer the same kind of file, or a folder above it is a link", "restore"),
    "conflicted": GateRule("has an unresolved merge conflict", "restore"),
    "spine_rewritten": GateRule("no longer starts with its committed rows", "restore"),
    "spine_rows_dropped": GateRule("lacks {}", "restore"),
    "spine_invalid_row": GateRule("gains {}", "restore"),
    "spine_reordered": GateRule(
        "has the primary's rows, but not first",
        None,
        "Put this branch's rows after them.",
        takes_a_rebase=True,
    ),
    "spine_too_large": GateRule("would be too large to read: {}", None, "Close those Ops with `op close`."),
    "invalid_addendum": GateRule("cannot be added to its Op: {}", "remove"),
    "closed_twice": GateRule(
        "would replace the close of an Op that has landed",
        None,
        "Drop it from this branch's commits, and use `gittrail op amend`.",
    ),
    "returned": GateRule("was deleted by a correction, and may come back only by another", "remove"),
    "not_a_file": GateRule("is {}, and the gate can vouch only for plain files", "remove"),
    "misplaced": GateRule("is in the wrong place: {}", "remove"),
    "name_clash": GateRule("is the same name as {} where a file system ignores case", "remove"),
    "malformed_tree": GateRule(
        "is a tree that git itself would not write: {}",
        None,
        "Replace that commit with one that `git commit` makes.",
    ),
    "attributes": GateRule(
        "would have git rewrite {}",
        None,
        "Take the trail out of that pattern, or put gittrail's lines last with `gittrail doctor --fix`.",
    ),
    "landing": GateRule(
        "would be changed by {}",
        None,
        "Make the commits plain, so that the gate sees what lands.",
        takes_a_rebase=True,
    ),
    "invalid_settings": GateRule("would be invalid: {}", None, "Correct it, or take the change back with"),
    "rules_needed": GateRule(
        "would make `gate --all` fail on {}",
        None,
        "Keep the correction or the `since` that history needs. For a new root, set `since` to the primary.",
    ),
    "since_not_landed": GateRule(
        "sets `since` to {}, which the primary does not hold",
        None,
        "Name a commit that is on the primary already. A squash or a rebase would leave any other behind.",
    ),
    "primary_lacks_trail": GateRule(
        "would make a branch the primary that {}",
        None,
        "Create or fetch that branch, and merge the present primary into it first.",
    ),
    "replacement_ref": GateRule(
        "would make git on the server read other bytes than those that the gate has judged",
        None,
        "Push without the refs under refs/replace/.",
    ),
    "primary_deleted": GateRule(
        "would be deleted with {}",
        None,
        "Make another branch the primary first, in the settings and on the server.",
    ),
}
NEEDS_A_CORRECTION = (
    "It is on the primary, and history cannot prove what should stand there. Add a `[[gate.corrections]]` "
    "entry that names the right bytes, or that deletes it."
)
