"""A tenant's webhooks. They hear of every user, so only an unbound key with the admin scope manages them."""

import base64
import secrets
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.holders import lock_maker
from agents.base.outbound import check_url
from agents.base.sealing import seal
from agents.errors import Conflict, Invalid, NotFound
from agents.models import Delivery, DeliveryStatus, Permission, Webhook, WebhookEvent
from agents.webhooks.events import wake

MOST = 20


def list_webhooks(actor: Actor) -> QuerySet[Webhook]:
    actor.require(Permission.ADMIN)
    actor.require_unbound()
    return Webhook.objects.filter(tenant_id=actor.tenant_id)


def access_webhook(actor: Actor, webhook_id: str) -> Webhook:
    webhooks = list_webhooks(actor)
    with suppress(ValueError, Webhook.DoesNotExist), actor.transaction():
        return webhooks.get(uuid=UUID(webhook_id))
    raise NotFound("No such webhook.")


def create_webhook(
    actor: Actor, *, url: str, events: list[str] | None = None, enabled: bool = True
) -> tuple[Webhook, str]:
    """Also returns its secret, which is not shown again."""
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    with actor.transaction():
        if list_webhooks(actor).count() >= MOST:
            raise Invalid(f"Over the limit of {MOST} webhooks.")
        fields = {"url": check_url(url, "url"), "events": events or WebhookEvent.values, "enabled": enabled}
        fields["holder_id"] = _holder_id(actor)
        return Webhook.objects.create(tenant_id=actor.tenant_id, sealed_secret=seal(secret), **fields), secret


def change_webhook(actor: Actor, webhook_id: str, **changes: Any) -> Webhook:
    with actor.transaction():
        webhook = access_webhook(actor, webhook_id)
        if "url" in changes:
            changes["url"] = check_url(changes["url"], "url")
        # Whoever redirects it or turns it on answers for where the events go.
        if changes.get("url", webhook.url) != webhook.url or (changes.get("enabled") and not webhook.enabled):
            changes["holder_id"] = _holder_id(actor)
        for name, value in changes.items():
            setattr(webhook, name, value)
        webhook.save(update_fields=changes)
    return webhook


def _holder_id(actor: Actor) -> int | None:
    maker = lock_maker(actor)
    return maker.holder_id if maker else None


def delete_webhook(actor: Actor, webhook_id: str) -> None:
    with actor.transaction():
        access_webhook(actor, webhook_id).delete()


def retry_delivery(actor: Actor, webhook_id: str, delivery_id: str) -> Delivery:
    webhook = access_webhook(actor, webhook_id)
    with suppress(ValueError, Delivery.DoesNotExist), actor.transaction():
        delivery = webhook.deliveries.select_for_update().get(uuid=UUID(delivery_id))
        if delivery.event == WebhookEvent.USER_ERASED and not delivery.sealed_user:
            raise Conflict("The erased user's id is no longer kept.")
        delivery.status, delivery.attempts, delivery.due_at = DeliveryStatus.WAITING, 0, timezone.now()
        delivery.save()
        wake(actor.tenant_id, webhook.pk)
        return delivery
    raise NotFound("No such delivery.")
