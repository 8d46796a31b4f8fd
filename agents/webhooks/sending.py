"""Signs and sends deliveries as Standard Webhooks specifies. Each is sent at least once."""

import json
from datetime import datetime, timedelta

from django.db.models import F, QuerySet
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from agents.base.outbound import PRIVATE, guarded_client
from agents.base.sealing import unseal
from agents.errors import ProviderError
from agents.jobs.slices import TimeSlice
from agents.models import Delivery, DeliveryStatus
from agents.scope import all_tenants, release_connection, tenant_scope
from agents.webhooks.events import wake

BACK_OFF = [5, 60, 300, 1_800, 7_200, 18_000, 36_000]  # seconds before each further attempt
TIMEOUT, SLICE_SECONDS = 10, 20
LEASE, KEPT = timedelta(minutes=2), timedelta(days=30)


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=DeliveryStatus.WAITING, due_at__lte=timezone.now(), webhook__enabled=True)


def send_due(tenant_id: int, webhook_id: int) -> None:
    """Oldest first. It stops at a failure, so that a dead endpoint does not hold a worker."""
    time_slice = TimeSlice(SLICE_SECONDS)
    while delivery := _claim(tenant_id, webhook_id):
        answer, error = _send(delivery)
        _record(delivery, answer, error)
        if error:
            return
        if time_slice.is_over:
            with tenant_scope(tenant_id):
                return wake(tenant_id, webhook_id)


def _claim(tenant_id: int, webhook_id: int) -> Delivery | None:
    with tenant_scope(tenant_id):
        due = _due().filter(webhook=webhook_id).select_related("webhook", "user", "agent").order_by("pk")
        if delivery := due.select_for_update(skip_locked=True, of=["self"]).first():
            Delivery.objects.filter(pk=delivery.pk).update(due_at=timezone.now() + LEASE, attempts=F("attempts") + 1)
        return delivery


def _send(delivery: Delivery) -> tuple[int | None, str]:
    """The status that came back, and what went wrong. The answer's body is never read."""
    import httpx2

    release_connection()
    try:
        user = delivery.user.external_id if delivery.user else unseal(delivery.sealed_user) or None
        data = delivery.data | {"user": user, "agent": delivery.agent and delivery.agent.name}
        body = json.dumps({"type": delivery.event, "timestamp": delivery.created_at.isoformat(), "data": data})
        key, now = f"msg_{delivery.uuid.hex}", timezone.now()
        headers = {
            "content-type": "application/json",
            "webhook-id": key,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Signer(unseal(delivery.webhook.sealed_secret)).sign(key, now, body),
        }
        with (
            guarded_client(TIMEOUT) as client,
            client.stream("POST", delivery.webhook.url, content=body, headers=headers) as answer,
        ):
            return answer.status_code, "" if answer.is_success else f"It answered HTTP {answer.status_code}."
    except (httpx2.HTTPError, httpx2.InvalidURL, ProviderError) as error:
        is_ours = isinstance(error, ProviderError) or str(error) == PRIVATE
        return None, str(error) if is_ours else f"It could not be reached ({type(error).__name__})."


def _record(delivery: Delivery, answer: int | None, error: str) -> None:
    outcome: dict[str, object] = {
        "status": DeliveryStatus.FAILED if error else DeliveryStatus.DELIVERED,
        "sealed_user": "",
    }
    if error and delivery.attempts < len(BACK_OFF):
        outcome = {"due_at": timezone.now() + timedelta(seconds=BACK_OFF[delivery.attempts])}
    with tenant_scope(delivery.tenant_id):
        Delivery.objects.filter(pk=delivery.pk).update(answer=answer, error=error, **outcome)


def wake_due() -> None:
    with all_tenants("sweep"):
        for tenant_id, webhook_id in _due().values_list("tenant", "webhook").distinct():
            wake(tenant_id, webhook_id)


def drop_old(now: datetime) -> None:
    with all_tenants("sweep"):
        Delivery.objects.filter(created_at__lt=now - KEPT).delete()
