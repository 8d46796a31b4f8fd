"""Queues events in the transaction of the change that they report."""

from collections.abc import Iterable
from typing import Any

from agents.base.prepared import run_prepared
from agents.base.sealing import seal
from agents.jobs.queue import Job
from agents.models import Delivery, DeliveryStatus, WebhookEvent

DELIVER = Job()

# Written out because every write of a memory asks.
LISTENERS = "SELECT id FROM agents_webhook WHERE tenant_id = %s AND enabled AND %s::varchar = ANY(events)"


def emit(event: WebhookEvent, owner: Any, subjects: Iterable[dict[str, Any]]) -> None:
    """Queue an event for the tenant's webhooks, in the transaction of its change.

    `owner` is a collection. Its user's id is looked up when sending, so that erasure leaves none behind.
    """
    if owner.space_id:
        subjects = (subject | {"space": owner.space.name} for subject in subjects)
    _queue(owner.tenant_id, event, subjects, user_id=owner.user_id, agent_id=owner.agent_id)


def emit_erasure(tenant_id: int, user: str) -> None:
    """The one event that has to outlive its user. It keeps their id encrypted, and only until it is over."""
    _queue(tenant_id, WebhookEvent.USER_ERASED, [{}], sealed_user=seal(user))


def _queue(tenant_id: int, event: WebhookEvent, subjects: Iterable[dict[str, Any]], **fields: Any) -> None:
    if not (listeners := run_prepared(LISTENERS, [tenant_id, str(event)])):
        return
    found = [{name: value and str(value) for name, value in subject.items()} for subject in subjects]
    for (webhook_id,) in listeners if found else ():
        Delivery.objects.bulk_create(
            Delivery(tenant_id=tenant_id, webhook_id=webhook_id, event=event, data=data, **fields) for data in found
        )
        wake(tenant_id, webhook_id)


def wake(tenant_id: int, webhook_id: int) -> None:
    DELIVER.enqueue(tenant_id, webhook_id)


def withdraw(tenant_id: int, memory_ids: Iterable[Any]) -> dict[str, int]:
    """Nobody needs to hear of a memory that is gone."""
    waiting = Delivery.objects.filter(tenant_id=tenant_id, status=DeliveryStatus.WAITING)
    return waiting.filter(data__memory__in=list(map(str, memory_ids))).delete()[1]
