"""Expected failures. Each has a stable code, a cause and a next step."""


class GittrailError(Exception):
    """The request was understood and refused."""

    code = "refused"
    exit_code = 1

    def __init__(self, message: str, *, hint: str, code: str | None = None, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.code = code or self.code
        self.details = details

    def to_json(self) -> dict[str, object]:
        kind = type(self).__name__
        return {"error": self.code, "message": self.message, "hint": self.hint, "type": kind, **self.details}


class UsageError(GittrailError):
    code = "usage"
    exit_code = 2


class CannotCheckError(GittrailError):
    """Something that the answer depends on is missing, so there is no answer."""

    code = "cannot_check"
    exit_code = 2


class InvalidFileError(GittrailError):
    code = "invalid_file"
    exit_code = 2


class GitError(GittrailError):
    code = "git_failed"
    exit_code = 2


class WriteFailedError(GittrailError):
    code = "write_failed"


class OpNotFoundError(GittrailError):
    code = "op_not_found"


class AmbiguousOpError(GittrailError):
    code = "ambiguous_id"


class AlreadyClosedError(GittrailError):
    code = "already_closed"


class CloseRefusedError(GittrailError):
    code = "complete_failed"


class InvalidModeForEvidenceError(CloseRefusedError):
    pass


class UnsupportedEvidenceError(CloseRefusedError):
    pass


def from_os_error(error: OSError) -> GittrailError:
    message = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    return GittrailError(message, hint="Mend that, then try again.", code="io_error")


def describe(error: Exception) -> str:
    """For a warning or a log, where a failure takes one line."""
    if isinstance(error, GittrailError):
        return f"{error.message} {error.hint}"
    return f"{type(error).__name__}: {error}"
