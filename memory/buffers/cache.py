"""A copy of a session's latest messages in Django's cache.

It is encrypted with the session's seal, which forgetting replaces. So a cache that was down or in another process
at that moment holds nothing that anyone can read, and can never serve a stale word.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from cryptography.fernet import Fernet, InvalidToken
from django.db import transaction

from agents.runtime import caching
from memory.buffers.window import Said
from memory.models import Session

LIFE_SECONDS = 60 * 60


def load(session: Session, count: int, depth: int) -> list[Said] | None:
    """The copy, if it was made of the last `depth` of the session's first `count` messages."""
    sealed = caching.use(lambda cache: cache.get(_key(session.pk)))
    try:
        held, messages = json.loads(_cipher(session).decrypt(sealed or b""))
    except (InvalidToken, TypeError, ValueError):
        return None
    return [Said(**values) for values in messages] if held == [count, depth] else None


def save(session: Session, count: int, depth: int, messages: Sequence[Said]) -> None:
    copy = json.dumps([[count, depth], [asdict(said) for said in messages if said.position >= count - depth]])
    caching.use(lambda cache: cache.set(_key(session.pk), _cipher(session).encrypt(copy.encode()), LIFE_SECONDS))


def discard(session_ids: Iterable[int]) -> None:
    if keys := list(map(_key, session_ids)):
        transaction.on_commit(lambda: caching.use(lambda cache: cache.delete_many(keys)))


def _key(session_id: int) -> str:
    return f"window:{session_id}"


def _cipher(session: Session) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(session.seal.bytes).digest()))
