"""Takes a shell command line apart, so that its names can be kept without its values."""

import re

_HERE_DOCUMENT = r"""(?ms)(?<!<)<<-?[ \t]*\\?["']?([A-Za-z_][\w-]*+)["']?([^\n]*+)\n.*?(?:^[ \t]*\1\r?$|\Z)"""
_WORD = r"""(?:[^\s;&|<>()'"`\\]+|\\.|'[^']*'?|"(?:[^"\\]+|\\.)*+"?|`[^`]*`?)++"""
_TOKEN = rf"(?s)#[^\n]*|&&|\|\||[0-9&]?[<>]+&?|[;&|\n()]|{_WORD}"
_JOINS = ("&&", "||", ";", "&", "|", "\n")
_HIDDEN = "?"
_BEFORE_A_PROGRAM = set(
    """
    ! { } if then elif else fi while until do done esac time
    """.split()
)
# With their options, as `getopt` spells them. Past any other, a value could be taken for the program.
_WRAPPERS = {"sudo": "u:g:EHn", "env": "u:i", "nice": "n:", "timeout": "k:s:", "xargs": "I:n:P:0r"}
_WRAPPERS |= {"exec": "", "nohup": ""}
_SHELLS = {"sh", "bash", "zsh", "dash"}
# For any other program, the first word is as likely a value: `echo hunter2`.
_WITH_SUBCOMMANDS = set(
    """
    git jj hg go cargo dotnet swift flutter mix rake rails deno ruff make just mvn mvnw gradle gradlew bazel
    npx bunx uvx pip pip3 gem apt apt-get brew conda composer kubectl helm terraform systemctl vault
    pre-commit npm pnpm yarn bun uv poetry bundle docker podman gh glab aws gcloud az gittrail
    """.split()
)
_WITH_A_SECOND = {"run", "exec", "compose", "pr", "issue", "op", "stash", "pip"}


def simple_commands(line: str) -> list[tuple[list[str], str]]:
    """Each command's words, from its program on, and the operator after it.

    That is "" for the last one if its status is the line's, as it is not in a loop, a condition or after `!`.
    Here-documents, redirections, comments and assignments are left out, and `bash -c '...'` is opened.
    """
    if "<<" in line:
        line = re.sub(_HERE_DOCUMENT, r"\2", line)
    commands: list[tuple[list[str], str]] = []
    words: list[str] = []
    depth, redirected, negated, in_block = 0, False, False, False
    for token in (*re.findall(_TOKEN, line.replace("\\\n", "")), ""):
        if token in ("(", ")"):  # After a word, brackets hold a value: `$(...)` or an array.
            depth = max(0, depth + (bool(words) if token == "(" else -1))
        elif not token or (token in _JOINS and not depth):
            commands += _opened(words, token.replace("\n", ";"))
            words = []
        elif not depth and token[0] != "#":
            is_redirection = token.lstrip("0123456789&")[:1] in ("<", ">")
            if not words and token in _BEFORE_A_PROGRAM:
                negated, in_block = negated or token == "!", in_block or token in ("done", "fi", "esac")
            elif not redirected and not is_redirection:
                words.append(token[1:-1] if token[0] == token[-1] in "'\"" else token)
                in_block = False
            redirected = is_redirection
    if commands and commands[-1][1] not in ("&", _HIDDEN):
        commands[-1] = commands[-1][0], _HIDDEN if negated or in_block else ""
    return commands


def _opened(words: list[str], join: str) -> list[tuple[list[str], str]]:
    start, options = 0, ""
    while start < len(words):
        word = words[start]
        if len(word) == 2 and word[0] == "-" and word[1] in options:
            start += f"{word[1]}:" in options
        elif not ("=" in word or word in _WRAPPERS or (start and word[:1].isdigit())):
            break
        start, options = start + 1, _WRAPPERS.get(word, options)
    words = words[start:]
    is_script = len(words) == 3 and words[0].rpartition("/")[2] in _SHELLS and words[1] in ("-c", "-lc")
    if is_script and (inner := simple_commands(words[2])):
        return [*inner[:-1], (inner[-1][0], inner[-1][1] or join)]
    return [(words, join)] if words else []


def command_names(words: list[str]) -> list[str]:
    """The program, its subcommand and its flags: `git commit -m` for `git commit -m "Fix it"`."""
    program = words[0].rpartition("/")[2]
    names = [program if _is_name(program) else "…"]
    subcommand_next = program in _WITH_SUBCOMMANDS
    for word in words[1:]:
        if word == "--":
            break
        if word.startswith("--"):
            names += filter(_is_name, [word.partition("=")[0]])
        elif word[:1] == "-" and word[1:2].isalpha():
            # A short flag may have its value attached: `-phunter2`.
            names.append(word if len(word) <= 4 and word[1:].isalpha() else f"{word[:2]}…")
        elif subcommand_next and _is_name(word) and word.islower():
            names.append(word)
            subcommand_next = len(names) == 2 and word in _WITH_A_SECOND
            continue
        subcommand_next = word == "-m" and program.startswith("python") and len(names) == 2
    return names


def _is_name(word: str) -> bool:
    return len(word) <= 40 and word.isascii() and word.translate(dict.fromkeys(b"-_.:+")).isalnum()
