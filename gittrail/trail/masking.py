"""Masks credentials in text before it is stored."""

import re
from collections.abc import Callable
from typing import Any

from gittrail.config.settings import PrivacySettings

MASK = "[masked]"


def mask(text: str, privacy: PrivacySettings) -> str:
    if privacy.mask:
        for pattern in privacy.patterns:
            text = re.sub(pattern, MASK, text)
    return text


def stored_request(text: str, privacy: PrivacySettings) -> str:
    """As much of a request as the privacy settings let us keep."""
    if privacy.request == "none":
        return ""
    masked = mask(text, privacy)
    return masked.strip().splitlines()[0] if privacy.request == "first-line" and masked.strip() else masked


def mask_values(value: Any, privacy: PrivacySettings) -> Any:
    """JSON-like data with every text in it masked."""
    return map_texts(value, lambda text: mask(text, privacy))


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {map_texts(key, change): map_texts(item, change) for key, item in value.items()}
    return [map_texts(item, change) for item in value] if isinstance(value, list | tuple) else value
