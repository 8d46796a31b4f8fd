"""A tenant's webhooks. They hear of every user, so only an unbound key with the admin scope manages them."""

import base64
import secrets
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.actor import Actor
from agents.errors import Conflict, Invalid, NotFound
from agents.models import Delivery, DeliveryStatus, Event, Scope, Webhook
from agents.outbound import check_url
from agents.sealing import seal
from agents.webhooks.events import wake

MOST = 20


def list_webhooks(actor: Actor) -> QuerySet[Webhook]:
    actor.require(Scope.ADMIN)
    actor.require_unbound()
    return Webhook.objects.filter(tenant_id=actor.tenant_id)


def access_webhook(actor: Actor, webhook_id: str) -> Webhook:
    webhooks = list_webhooks(actor)
    with suppress(ValueError, Webhook.DoesNotExist), actor.scope():
        return webhooks.get(uuid=UUID(webhook_id))
    raise NotFound("No such webhook.")


def create_webhook(
    actor: Actor, *, url: str, events: list[str] | None = None, enabled: bool = True
) -> tuple[Webhook, str]:
    """Also returns its secret, which is not shown again."""
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    with actor.scope():
        if list_webhooks(actor).count() >= MOST:
            raise Invalid(f"Over the limit of {MOST} webhooks.")
        fields = {"url": check_url(url, "url"), "events": events or Event.values, "enabled": enabled}
        return Webhook.objects.create(tenant_id=actor.tenant_id, sealed_secret=seal(secret), **fields), secret


def change_webhook(actor: Actor, webhook_id: str, **changes: Any) -> Webhook:
    with actor.scope():
        webhook = access_webhook(actor, webhook_id)
        for name, value in changes.items():
            setattr(webhook, name, check_url(value, "url") if name == "url" else value)
        webhook.save()
    return webhook


def delete_webhook(actor: Actor, webhook_id: str) -> None:
    with actor.scope():
        access_webhook(actor, webhook_id).delete()


def retry_delivery(actor: Actor, webhook_id: str, delivery_id: str) -> Delivery:
    webhook = access_webhook(actor, webhook_id)
    with suppress(ValueError, Delivery.DoesNotExist), actor.scope():
        delivery = webhook.deliveries.select_for_update().get(uuid=UUID(delivery_id))
        if delivery.event == Event.USER_ERASED and not delivery.sealed_user:
            raise Conflict("The erased user's id is no longer kept.")
        delivery.status, delivery.attempts, delivery.due_at = DeliveryStatus.WAITING, 0, timezone.now()
        delivery.save()
        wake(actor.tenant_id, webhook.pk)
        return delivery
    raise NotFound("No such delivery.")
