"""Finds passwords, keys and card numbers. What is certain is masked; what is doubtful is kept from models."""

from memory.text.secrets.findings import MASK
from memory.text.secrets.labels import find_labels
from memory.text.secrets.scanning import (
    WITHHELD,
    could_be_secret,
    doubtful_sentences,
    find_secrets,
    hide_doubtful,
    mask_conversation,
    mask_secrets,
    safe_for_prompt,
    sentences_holding,
)
from memory.text.secrets.structured import mask_within

__all__ = [
    "MASK",
    "WITHHELD",
    "could_be_secret",
    "doubtful_sentences",
    "find_labels",
    "find_secrets",
    "hide_doubtful",
    "mask_conversation",
    "mask_secrets",
    "mask_within",
    "safe_for_prompt",
    "sentences_holding",
]
