"""Forgetting memories, descriptions and sessions, and erasing users and spaces."""

from memory.forgetting.candidates import Offer
from memory.forgetting.erasure import discard_user, erase_space, erase_tenant, erase_user
from memory.forgetting.receipts import Forgotten
from memory.forgetting.requests import InDoubt, find_candidates, forget, forget_described, forget_memory

__all__ = [
    "Forgotten",
    "InDoubt",
    "Offer",
    "discard_user",
    "erase_space",
    "erase_tenant",
    "erase_user",
    "find_candidates",
    "forget",
    "forget_described",
    "forget_memory",
]
