"""Masks credentials in text before it is stored."""

import re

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
