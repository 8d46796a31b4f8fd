"""A copy of a session's latest messages in Django's cache.

It is encrypted with the session's seal, which forgetting replaces. So a cache that was down or in another process
at that moment holds nothing that anyone can read, and can never serve a stale word.
"""

import base64
import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.core.cache import cache
from django.db import transaction

from memory.buffers.window import Said
from memory.models import Session

logger = logging.getLogger(__name__)

LIFE_SECONDS = 60 * 60
REST_SECONDS = 10  # after a failure, so that a hanging cache does not slow every turn
_failed_at = -float(REST_SECONDS)


def load(session: Session, count: int, depth: int) -> list[Said] | None:
    """The copy, if it was made of the last `depth` of the session's first `count` messages."""
    sealed = _attempt(lambda: cache.get(_key(session.pk)))
    try:
        held, messages = json.loads(_cipher(session).decrypt(sealed))
    except (InvalidToken, TypeError, ValueError):
        return None
    return [Said(**values) for values in messages] if held == [count, depth] else None


def save(session: Session, count: int, depth: int, messages: Sequence[Said]) -> None:
    copy = json.dumps([[count, depth], [asdict(said) for said in messages if said.position >= count - depth]])
    _attempt(lambda: cache.set(_key(session.pk), _cipher(session).encrypt(copy.encode()), LIFE_SECONDS))


def discard(session_ids: Iterable[int]) -> None:
    if keys := list(map(_key, session_ids)):
        transaction.on_commit(lambda: _attempt(lambda: cache.delete_many(keys)))


def _key(session_id: int) -> str:
    return f"window:{session_id}"


def _cipher(session: Session) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(session.seal.bytes).digest()))


def _attempt(use: Callable[[], Any]) -> Any:
    global _failed_at
    if time.monotonic() - _failed_at < REST_SECONDS:
        return None
    try:
        return use()
    except Exception as error:  # each backend has errors of its own
        logger.warning("The cache failed with %s. Reading from PostgreSQL.", type(error).__name__)
        _failed_at = time.monotonic()
        return None
