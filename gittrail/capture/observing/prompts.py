"""Finds what a person typed in what a host calls a prompt."""

import re

_NOTICE = r"\s*<(?:task-notification|system_notification|subagent_notification|teammate-message)\b"
_FILE_TAGS = "ide_selection|editorContext|attachments?|attached_files|additional_data|context(?= ref=)"
_NOTE_TAGS = (
    "ide_[a-z_]+|system[-_]reminder|hook_context|session_context|environment_context|local-command-[a-z]+"
    "|bash-std(?:out|err)"
)
_TAG_END = r"(?:\s[^<>]{0,500})?>"
_CONTEXT = (
    # Greedy, since a file can hold the closing tag or line itself. Notes stand on both sides of what was
    # typed, so one ends at the last closing tag before the next begins.
    rf"<({_FILE_TAGS}){_TAG_END}(?:.*</\1>|.*)"
    rf"|<({_NOTE_TAGS}){_TAG_END}.*?(?:</\2>|\Z)(?:(?>.*?(?=</?\2\b))</\2>)*",
    r"--- Content from referenced files ---(?:.*--- End of content ---|.*)",
    r"\A\s*# (?:Context from my IDE setup|Files mentioned by the user):.*## My request for Codex:",
)
_ASSENT = """yes yeah yep y ok okay sure no nope right good great fine lgtm thanks approved proceed continue
    ja si sí oui да"""
_FILLER = f"""{_ASSENT} please go on ahead do it that this them those the a an and then now so just all both
    again try retry keep going looks sounds let lets s us me to with for of is option approach plan one first
    second third last next step b c commit push thank you implement make changes change"""
_SHORT_ANSWER_WORDS = 8
_ASIDE = r"""(?isx) .*\?\s*\Z | \W* (?:(?:now|please|and|so|just)\W+)*
    (?:what|why|where|which|who|how|explain|describe|show|tell|list|run|rerun|check)\b"""
_RESUMING = r"(?i)\b(?:(?:go|carry) on|keep going|continue|resume|next|still|same|again|weiter)\b"


def is_notice(prompt: str, source: str | None) -> bool:
    return source == "system" or bool(re.match(_NOTICE, prompt))


def finished_tasks(notice: str) -> list[str]:
    return re.findall(r"<task-id>([\w-]{1,100})</task-id>", notice)


def typed_part(prompt: str) -> str:
    """Without what the editor and the host added."""
    typed = prompt
    for pattern, cue in zip(_CONTEXT, ("<", "--- Content", "## My request"), strict=True):
        typed = re.sub(pattern, "", typed, flags=re.DOTALL) if cue in typed else typed
    return prompt if typed == prompt else typed.strip()


def stands_alone(prompt: str) -> bool:
    """Whether it says what is wanted, as "yes, go on" does not."""
    words = re.findall(r"[^\W\d]+", prompt[:500].lower())
    filler = _FILLER.split()
    telling = [word for word in words if word not in filler]
    leans = telling and (words[0] in _ASSENT.split() or telling[0] in ("still", "same"))
    if leans and len(words) < _SHORT_ANSWER_WORDS:
        return False
    return len(set(telling)) > 1 or any(len(word) > 7 and not word.isascii() for word in telling)


def may_pass_over(prompt: str, earlier: str) -> bool:
    """After a question, "yes" takes up the answer, but "go on" may mean the work that came before."""
    return bool(re.search(_RESUMING, prompt) and re.match(_ASIDE, earlier))
