"""Finds a repository and runs git in it, free of the caller's locale, hooks and replacement objects."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from gittrail.errors import CannotCheckError, GitError
from gittrail.git.cat_file import CatFile
from gittrail.git.environment import LOCATION_VARIABLES, neutral_environment
from gittrail.git.process import Finished, end_git, run_git, start_git

MOST_PATHSPECS = 100  # More are slow to match, and can overflow the command line.
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
PLAIN_LOG = (
    "-c",
    "log.follow=false",
    "log",
    "-z",
    "--no-show-signature",
    "--encoding=UTF-8",
    "--no-ext-diff",
)


class Repo:
    """One checkout, or a bare repository. Paths given to and returned by git are relative to `top`."""

    def __init__(self, top: Path, git_dir: Path, common_dir: Path, object_format: str, *, bare: bool) -> None:
        self.top = top
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.object_format = object_format
        self.bare = bare
        self._cat_file: CatFile | None = None
        self.env = {
            **neutral_environment(),
            "GIT_DIR": str(git_dir),
            "GIT_GRAFT_FILE": str(git_dir / "gittrail-no-grafts"),
            **({} if bare else {"GIT_WORK_TREE": str(top)}),
        }

    @classmethod
    def discover(cls, folder: Path | None = None) -> "Repo":
        """The repository that holds `folder`. With no folder, the one that git itself would use."""
        if folder is not None or "GIT_DIR" not in os.environ:
            return cls._locate(folder, {})
        named = cls._locate(None, {key: os.environ[key] for key in LOCATION_VARIABLES if key in os.environ})
        if "GIT_WORK_TREE" in os.environ or named.bare:
            return named
        # Hooks of linked worktrees set GIT_DIR alone, and git then takes any subdirectory for the top.
        try:
            found = cls._locate(None, {})
        except CannotCheckError:
            return named
        return found if found.git_dir == named.git_dir else named

    @classmethod
    def _locate(cls, folder: Path | None, location: Mapping[str, str]) -> "Repo":
        questions = ("--git-dir", "--git-common-dir", "--show-object-format", "--show-toplevel")
        env = {**neutral_environment(), **location}
        done = run_git(("rev-parse", "--path-format=absolute", *questions), folder, env)
        answers = os.fsdecode(done.stdout).split("\n")[:-1]
        if folder and not folder.is_dir():
            raise CannotCheckError(
                f"{folder} is not a directory.",
                hint="Give a folder in a repository.",
                code="not_a_repository",
            )
        if len(answers) < 3:
            raise CannotCheckError(
                f"{folder or 'The current directory'} is not inside a usable git repository: {_cause(done)}",
                hint="Change into a repository, or create one with `git init`.",
                code="not_a_repository",
            )
        git_dir, common_dir, object_format, *top = answers
        _refuse_if_cloned(Path(git_dir))
        return cls(
            Path(top[0] if top else git_dir), Path(git_dir), Path(common_dir), object_format, bare=not top
        )

    @property
    def uses_reftable(self) -> bool:
        return (self.git_dir / "reftable").is_dir()

    @property
    def is_partial_clone(self) -> bool:
        return any((self.common_dir / "objects/pack").glob("*.promisor"))

    @property
    def index_file(self) -> Path:
        return Path(self.env.get("GIT_INDEX_FILE", self.git_dir / "index"))

    def with_variables(self, **variables: str) -> "Repo":
        """The same repository, for gits that get these variables as well."""
        other = Repo(self.top, self.git_dir, self.common_dir, self.object_format, bare=self.bare)
        vars(other).update(vars(self), env=self.env | variables)
        return other

    def use_hook_index(self) -> None:
        """Read the index of the commit being made: `git commit -a` hands its hooks a temporary one."""
        if index := os.environ.get("GIT_INDEX_FILE"):
            self.env["GIT_INDEX_FILE"] = str(self.top / index)

    def cat_file(self, *, for_index: bool = False) -> CatFile:
        """git reads the index only once, so a changed one needs a new process."""
        git, index = self._cat_file, self._index_stamp() if for_index else None
        if not (git and git.env == self.env and git.is_running) or (index and git.index not in (None, index)):
            git = self._cat_file = CatFile(self.top, self.env)
        git.index = index or git.index
        return git

    def _index_stamp(self) -> str:
        try:
            facts = self.index_file.stat()
        except OSError:
            return "absent"
        return f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"

    def attempt(self, *args: str, stdin: bytes = b"") -> Finished:
        return run_git(args, self.top, self.env, stdin)

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        return _output(self.attempt(*args, stdin=stdin), ok)

    @contextmanager
    def meanwhile(self, *args: str) -> Iterator[Callable[[], str]]:
        """For a git that only reads. It works beside the caller, and is stopped if nobody asks its answer."""
        if self.is_partial_clone:  # Its work could be to fetch files that nobody wants.
            yield lambda: self.text(*args)
            return
        git = start_git(args, self.top, self.env)

        def answer() -> str:
            streams = git.communicate(b"")
            return _decoded(_output(Finished(args, git.wait(), *streams))).rstrip("\n")

        try:
            yield answer
        finally:
            end_git(git)

    def text(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> str:
        return _decoded(self.run(*args, stdin=stdin, ok=ok)).rstrip("\n")

    def fields(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command given `-z`."""
        return _decoded(self.run(*args, stdin=stdin, ok=ok)).split("\0")[:-1]

    def config(self, key: str, *, local_only: bool = False) -> str | None:
        """The last value of `key`, which is spelled in lower case."""
        values = [
            value
            for scope, name, value in self._config
            if name == key and (not local_only or scope in ("local", "worktree"))
        ]
        return values[-1] if values else None

    def config_flag(self, key: str, *, default: bool = False) -> bool:
        value = self.config(key)
        return default if value is None else value.lower() not in ("false", "no", "off", "0", "")

    def config_section(self, section: str) -> list[tuple[str, str]]:
        """Each key of the section, without its name, with each of its values."""
        start = f"{section}."
        return [
            (name.removeprefix(start), value) for _, name, value in self._config if name.startswith(start)
        ]

    @cached_property
    def _config(self) -> list[tuple[str, str, str]]:
        fields = self.fields("config", "--list", "--show-scope", "-z")
        pairs = (entry.partition("\n") for entry in fields[1::2])
        return [
            (scope, name, value if has_value else "true")
            for scope, (name, has_value, value) in zip(fields[::2], pairs, strict=True)
        ]


def literal(path: str) -> str:
    """A pathspec that means exactly this file or folder."""
    return f":(top,literal){path}"


def excluded(path: str) -> str:
    """A pathspec that leaves out exactly this file or folder."""
    return f":(top,literal,exclude){path}"


def nul_joined(items: list[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))


def failure(done: Finished) -> GitError:
    command = next(arg for arg in done.args if arg[:1].isalpha() and "=" not in arg)
    return GitError(f"git {command} failed: {_cause(done)}", hint="Mend what git reports, then try again.")


def _output(done: Finished, ok: tuple[int, ...] = (0,)) -> bytes:
    if done.returncode not in ok:
        raise failure(done)
    return done.stdout


def _refuse_if_cloned(git_dir: Path) -> None:
    """A checkout can carry a whole repository as files, and git would run the commands in its config."""
    outer = next((folder for folder in git_dir.parents if os.path.lexists(folder / ".git")), None)
    if outer is None or git_dir.is_relative_to(outer / ".git"):
        return
    head = literal((git_dir / "HEAD").relative_to(outer).as_posix())
    if run_git(("ls-files", "--", head), outer, neutral_environment()).stdout:
        raise CannotCheckError(
            f"{git_dir} is a repository among the files that {outer} tracks, so its config is not trusted.",
            hint=f"Run this from {outer}, or clone that folder first.",
            code="not_a_repository",
        )


def _decoded(output: bytes) -> str:
    """On Windows, `os.fsdecode` would fail at an old commit message that is not UTF-8."""
    return output.decode(sys.getfilesystemencoding(), "surrogateescape")


def _cause(done: Finished) -> str:
    return done.stderr.decode(errors="replace").strip() or f"exit status {done.returncode}"
