"""The marks by which a commit says that an agent had a part in it. Anyone can write one, or leave it out."""

import re

_ADDRESSES = {
    "claude": r"noreply@anthropic\.com|claude(?:-code)?\[bot\]",
    "codex": r"(?:codex|noreply)@openai\.com|codex(?:-connector)?\[bot\]",
    "copilot": r"\+copilot@users\.noreply\.github\.com|copilot@github\.com|copilot-swe-agent",
    "cursor": r"cursoragent@cursor\.com|\bcursor\[bot\]",
    "gemini": r"gemini-(?:cli|code-assist)\S*@|gemini-(?:cli|code-assist)\[bot\]",
    "jules": r"google-labs-jules",
    "devin": r"devin-ai-integration",
    "aider": r"@aider\.chat|\(aider\)",
    "amp": r"@ampcode\.com",
    "opencode": r"noreply@opencode\.ai|opencode-agent\[bot\]",
    "openhands": r"openhands@all-hands\.dev",
    "droid": r"factory-droid\[bot\]",
    "qwen": r"qwen-coder@alibabacloud\.com",
    "warp": r"agent@warp\.dev",
    "junie": r"\bjunie@jetbrains\.com",
    "crush": r"\bcrush@charm\.land",
}
"""Not names alone: Claude, Jules and Devin are people's names too."""
_CREDIT = re.compile(
    r"^[ \t]*(co-authored|assisted|generated)-(?:by|with): *(.+)$", re.IGNORECASE | re.MULTILINE
)
_FOOTER = re.compile(
    r"^[^\w\n]*(?:generated with|made[- ]with:?) \[?(claude|codex|cursor|opencode)\b",
    re.IGNORECASE | re.MULTILINE,
)
_TOOL = re.compile(rf"\b({'|'.join(_ADDRESSES)}|windsurf|chatgpt|gpt|llm|ai)\b", re.IGNORECASE)
_TOOL_AND_MODEL = re.compile(r"^([\w.-]+):\w")
_AGENT = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _ADDRESSES.items()), re.IGNORECASE)


def declared_agent(author: str, message: str) -> str | None:
    """`author` is a name and an address."""
    credits = _CREDIT.findall(message)
    if found := _AGENT.search("\n".join([author, *(who for _, who in credits)])):
        return found.lastgroup
    # `Generated-by` may name a compiler, and `Assisted-by` a person, a linter or "none".
    for kind, who in credits:
        if "@" not in who and kind.lower() != "co-authored":
            tool = _TOOL.search(who) or (kind.lower() == "assisted" and _TOOL_AND_MODEL.match(who))
            if tool:
                return tool[1].lower()
    footer = _FOOTER.search(message)
    return footer[1].lower() if footer else None
