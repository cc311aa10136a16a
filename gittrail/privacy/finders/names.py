"""Secrets that a name near them gives away: `DB_PASSWORD=...`, or "the key is ...". Code and talk stay.

One pass goes over the words. A name claims the value assigned to it, whatever that looks like, and else the
words within reach that look like a secret. So no language or file format needs a rule of its own.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from gittrail.privacy.finders.looks import Span, is_hex, is_random, is_ulid
from gittrail.privacy.finders.values import is_assigned_secret, is_password_like
from gittrail.privacy.finders.vocabulary import ACCOUNT, CARRIERS, CUES, KEY, PASSWORD, kind_of_name

_WORD = r"""(?!(?<=:)-)[^\s"'`=:,;()\[\]{}<>|&\\]++"""
_ASSIGNED = (
    r"""[\\"'`\[\]*]{0,4}+(?P<link>[ \t]{0,40}+(?::[=-]|=>|<-|={1,3}|:(?!:)|[|?]{2})|[>(,]|(?=[ \t]))"""
    r"""(?:[ \t]*+(?:[>|]-?|\(|(?=\r?\n[ \t]++(?:["']\w|[^\s:="']++\r?(?:\n|$))))\r?\n)?[ \t]{0,40}+"""
    r"""(?:(?:[\[(@bfNruL]|Secret\w{0,9}\(|""|\'\')?(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:[^\n\\]|\\.)){4,400}+)(?P=quote)"""
    # A bare value ends at a space, a closing tag, or the next parameter of a URL or a connection string.
    r"""|(?=\S{4})(?P<bare>(?:[^\s"'`&;,<\\]++|[&;,](?![\w-]{1,30}=)|<(?!/)|\\(?![nr"]))++))"""
)
# In a pair such as Kubernetes' `name` and `value`, either may come first.
_VALUE_BEFORE_NAME = (
    r"""(?i)value["']? ?[:=>] ?["']?(?P<value>[^\n"'<]{4,80}?)(?:["']?,?|</value>)\s*["'<]?"""
    r"""(?:parameter)?(?:name|key|type)["']? ?[:=>] ?["']?\Z"""
)
_SETS_A_VARIABLE = ("ENV", "setenv", "setx", "-x", "-gx")
_SPOKEN_PASSWORD = r"\d+|[A-Za-z]{4,}\d?(?:[-.][A-Za-z]{4,}\d?){2,}"
_REACH = 120
_NEXT_LINES = 4
# What follows these words is a commit or an id, even in talk of tokens.
_BEFORE_AN_ID = set(
    """
    commit commits sha sha1 sha256 hash id rev revision checksum digest in at from on of since after before
    see by for revert and request trace job run tenant project onto cherry-pick checkout merge tag
    """.split()
)


def named_values(text: str, lowered: str) -> Iterator[Span]:
    """Where they are in `text`. `lowered` is its lower case, of the same length."""
    if present := [cue for cue in CUES if cue in lowered]:
        # The last character of a cue may be the space after the name.
        cues = (match.end() - 2 for match in re.finditer("|".join(present), lowered))
        yield from _claims(text, cues)


def _claims(text: str, cues: Iterator[int]) -> Iterator[Span]:
    """One loop with plain variables, since it may see every word of a large text."""
    words, assigned = re.compile(_WORD).finditer, re.compile(_ASSIGNED).match
    kind, name, name_end, is_whole = "", "", 0, False  # The name that is within reach, if there is a kind.
    on_topic = False  # Whether the present line belongs to it.
    previous, end = "", 0  # The word before.
    subject = (0, 0)  # The latest word before "is".
    taken = tried = 0  # The ends of the latest assigned secret, and of the latest bare value.
    cue = next(cues)
    while cue < len(text):
        # From a little before the cue, since a value can precede its name.
        for match in words(text, max(end, cue - _REACH)):
            word, (first, last) = match[0], match.span()
            holds_cue = False
            while cue < last:
                holds_cue, cue = cue >= first, next(cues, len(text))
            if first < taken:
                end = last
                continue
            if kind and (first > name_end + _REACH or "\n" in text[end:first]):
                line = text[first : first + _REACH].partition("\n")[0]
                is_near = first <= name_end + _REACH and text.count("\n", name_end, first) <= _NEXT_LINES
                is_new_paragraph = " " in line.rstrip() and "\n\n" in text[end:first].replace("\r", "")
                kind = kind if is_near and is_whole and not is_new_paragraph else ""
                on_topic = bool(kind) and (line == word or _goes_on(line))
            is_name = holds_cue and text[first - 1 : first + 1] != "</"  # A closing tag names nothing.
            named = is_name and kind_of_name(word, previous, text[last : last + 3])
            may_be_value = on_topic and len(word) > 5 and not word.isalpha() and text[last : last + 1] != "("
            if may_be_value and _is_near_secret(kind, value := word.rstrip(".?"), previous, name):
                yield first, first + len(value)
                name_end = last if "\n" in text[name_end:first] else name_end  # A table has more rows.
            elif named and (named[0] != ACCOUNT or kind == ACCOUNT or not on_topic):
                (kind, is_whole), name, name_end, on_topic = named, word, last, True
                if 0 < first - subject[1] < 30 and _is_subject(kind, match, subject):
                    yield subject
                if is_whole and previous.lower().endswith(("name", "key", "type")):
                    yield from _value_before(text, first, kind)
            elif word in ("is", "as") and len(previous) > 5:
                subject = end - len(previous), end
            if on_topic and is_whole and last >= tried:
                carries = word.lower() in CARRIERS and (len(word) > 2 or first < name_end + 40)
                if (named or carries) and (found := assigned(text, last)):
                    span, tried = _assigned(found, match, kind, name, previous)
                    if span:
                        yield span
                        kind, on_topic, taken = "", False, span[1]
            previous, end = word, last
            if not kind and (cue > last + _REACH or cue == len(text)):
                break
        else:
            return


def _value_before(text: str, name_start: int, kind: str) -> Iterator[Span]:
    start = max(0, name_start - _REACH)
    start += text[start:name_start].lower().replace("</v", "</ ").rfind("value")
    found = re.compile(_VALUE_BEFORE_NAME).match(text, start, name_start)
    if found and is_assigned_secret(kind, found["value"], is_literal=True):
        yield found.span("value")


def _assigned(
    match: re.Match[str], word: re.Match[str], kind: str, name: str, previous: str
) -> tuple[Span | None, int]:
    """The secret that is assigned after `word`, and how far a bare value reaches, so none is read twice."""
    text, link = match.string, match["link"].strip()
    if match["quote"]:
        # `define("DB_PASSWORD", "...")`, and `password is "..."`.
        is_setting = "_" in name if name.isupper() else "." in name and text[word.start() - 1] in "\"'"
        is_literal = is_setting if link == "," else bool(link) or kind == PASSWORD
        is_secret = is_assigned_secret(kind, match["quoted"], is_literal=is_literal)
        return match.span("quoted") if is_secret else None, 0
    start, reached = match.span("bare")
    value = match["bare"].rstrip(".,;:)]}>")
    end = start + len(value)
    ends_line = text[end : end + 1] in "\r\n"
    if text[start - 1] == "=":  # The environment or an option, unless it is an argument in code.
        is_literal = text[end : end + 1] not in (",", ")") or name.isupper()
    elif link in (":", "="):
        indent = text[max(0, word.start() - 40) : word.start()].rpartition("\n")[2]
        is_literal = ends_line and kind == PASSWORD and not indent.strip(" \t-+#") and "self." not in name
    elif (link == ">" and text.startswith("</", end)) or link == ":-" or previous in _SETS_A_VARIABLE:
        is_literal = True
    elif not (is_literal := not link and word[0][:2] == "--" and kind == PASSWORD and len(value) > 7):
        return None, reached if link else 0
    is_secret = is_assigned_secret(kind, value, is_literal=is_literal, is_bare=True)
    return (start, end) if is_secret else None, reached


def _goes_on(line: str) -> bool:
    """Whether a line belongs to the name above it: it is no commit, and has no name but `value`."""
    head, *rest = line.replace("=", ":").split(":", 1)
    words = head.lower().replace('"', " ").split()
    if rest:
        return len(words) < 3 and not CARRIERS.isdisjoint(words)
    return len(words) < 2 or not is_hex(words[0]) or len(words[0]) not in (40, 64)


def _is_subject(kind: str, name: re.Match[str], subject: Span) -> bool:
    """As in "... is the password", but not in "... is the token fix"."""
    word, goes_on = name.string[slice(*subject)], name.string.startswith(" ", name.end())
    return kind != ACCOUNT and not (goes_on and is_hex(word)) and _is_near_secret(kind, word, "", "")


@lru_cache(maxsize=2**16)
def _is_near_secret(kind: str, word: str, previous: str, name: str) -> bool:
    if kind == PASSWORD and previous == "is" and re.fullmatch(_SPOKEN_PASSWORD, word):
        return True
    if is_hex(bare := word.removeprefix("0x")):
        is_id = len(bare) != 32 and previous.lower() in _BEFORE_AN_ID
        return len(bare) >= 20 and kind != ACCOUNT and not is_id and (kind != KEY or len(bare) != 36)
    if kind == KEY or word.isupper() or not is_password_like(word):
        code = word.replace("-", "") if word.isupper() else word
        is_code = len(code) >= 12 and code.isalnum() and not code.isalpha() and not is_ulid(code)
        return is_code and kind != ACCOUNT and is_random(code)
    if kind == ACCOUNT and previous == name and ("user" in name.lower() or name == "-u"):
        return False  # This is the user.
    return kind == PASSWORD or (len(word) > 7 and len(word) - sum(map(str.isalpha, word)) > 1)
