"""Access ends with its holder.

A key, an invitation or a webhook is held by the account that made it, directly or through a line of keys. Database
triggers (migration `access_ends_with_holder`) end them when that account is removed, demoted, deactivated or deleted,
so that a bulk update or plain SQL cannot skip the rule. This module lists what would end, and hands it over.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from agents.access.actor import Actor
from agents.errors import Forbidden
from agents.models import ApiKey, Invitation, Webhook

ENDED = "Your access has just ended or changed, so nothing was done."


class KeyLine(NamedTuple):
    """A key that a person made, which may be revoked by now, and the live keys that descend from it."""

    origin: ApiKey
    descendants: list[ApiKey]


@dataclass(frozen=True)
class Holdings:
    key_lines: list[KeyLine]
    webhooks: list[Webhook]
    invitations: int


def lock_account(account: Any) -> User:
    """Read an active account afresh, and make the triggers wait until this transaction ends.

    Without it, a key made while its holder was being removed would be missed by both transactions, and live on.
    """
    if locked := User.objects.select_for_update(no_key=True).filter(pk=account.pk, is_active=True).first():
        return locked
    raise Forbidden(ENDED)


def lock_maker(actor: Actor) -> ApiKey | None:
    """The acting key, if any, with its holder locked as in `lock_account`. Call it in the actor's scope."""
    if actor.key_id is None:
        return None
    live = ApiKey.objects.filter(tenant_id=actor.tenant_id, pk=actor.key_id, revoked_at=None)
    list(User.objects.select_for_update(no_key=True).filter(pk__in=live.values("holder")))
    if maker := live.first():
        return maker
    raise Forbidden(ENDED)


def list_holdings(held: Q) -> Holdings:
    """What is live among the rows that `held` selects by holder and tenant."""
    keys = ApiKey.objects.filter(held, revoked_at=None).select_related("origin", "tenant").order_by("pk")
    lines: dict[ApiKey, list[ApiKey]] = defaultdict(list)
    for key in keys:
        lines[key.origin or key] += [key] if key.origin else []
    return Holdings(
        [KeyLine(*line) for line in lines.items()],
        list(Webhook.objects.filter(held, enabled=True).order_by("pk")),
        Invitation.objects.filter(held, expires_at__gt=timezone.now()).count(),
    )


def take_over(held: Q, *, heir: User, keys: Iterable[ApiKey], webhooks: Iterable[Webhook]) -> None:
    """Make the heir the holder of these, and of the keys that descend from them."""
    origins = [key.pk for key in keys]
    ApiKey.objects.filter(held, Q(pk__in=origins) | Q(origin__in=origins)).update(holder=heir)
    Webhook.objects.filter(held, pk__in=[webhook.pk for webhook in webhooks]).update(holder=heir)
