"""Settings that only the checkout's owner can have made."""

from gittrail.git.repo import Repo


def own_settings(repo: Repo, section: str) -> dict[str, str]:
    """A section of `.git/config` itself. Includes are not followed, since they can name a tracked file."""
    file = str(repo.common_dir / "config")
    entries = repo.fields(
        "config", "--file", file, "--no-includes", "-z", "--get-regexp", rf"^{section}\.", ok=(0, 1)
    )
    return dict(entry.removeprefix(f"{section}.").partition("\n")[::2] for entry in entries)
