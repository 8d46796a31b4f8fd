"""Forgetting memories, descriptions and sessions, and erasing users."""

from memory.forgetting.erasure import erase_tenant, erase_user
from memory.forgetting.receipts import Forgotten
from memory.forgetting.removal import forget, forget_memory, preview_matches

__all__ = ["Forgotten", "erase_tenant", "erase_user", "forget", "forget_memory", "preview_matches"]
