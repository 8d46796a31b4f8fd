"""Django signals for reads and writes of memory.

The sender is the model: Memory, Message, ScratchEntry or Session. Receivers get `tenant_id` and `ids` (primary keys),
never text, and for a write `action`. They run after the commit, and their errors are only logged.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

from django.db import transaction
from django.dispatch import Signal

memory_read = Signal()
memory_written = Signal()

Action = Literal["added", "changed", "superseded", "removed", "cleared"]


def announce_read(sender: type, tenant_id: int, rows: Iterable[Any]) -> None:
    _send(memory_read, sender, rows, tenant_id=tenant_id)


def announce_write(sender: type, action: Action, tenant_id: int, rows: Iterable[Any]) -> None:
    _send(memory_written, sender, rows, tenant_id=tenant_id, action=action)


def _send(signal: Signal, sender: type, rows: Iterable[Any], **details: Any) -> None:
    if signal.has_listeners(sender) and (ids := [row.pk for row in rows]):
        transaction.on_commit(partial(signal.send_robust, sender, ids=ids, **details))
