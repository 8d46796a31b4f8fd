"""Notices that the secret key is not the one that the data was stored with.

Tombstones and messages' ids are keyed hashes, so with another key a replay would bring forgotten words back. Each
tenant keeps a mark of every key that has been in use, and all of them must still be known.
"""

import threading

from django.conf import settings

from agents.base.digests import secret_key_marks
from agents.base.sealing import can_unseal
from agents.models import Agent, Tenant, Webhook
from agents.scope import all_tenants
from config.errors import StartupError
from config.home import GENERATED_KEY_PREFIX

WRONG_KEY = (
    "The data was stored with another secret key, without which a replay or an import could bring back what was "
    "forgotten. Put your copy of `secret_key` back at {path}, or set SECRET_KEY to it. If you changed the key on "
    "purpose, list the earlier ones in SECRET_KEY_FALLBACKS. If it is lost for good, `recallery accept_secret_key` "
    "goes on without it."
)
is_checked = threading.Event()


def check_secret_key() -> None:
    known = secret_key_marks()
    with all_tenants("tenant look-up"):
        unmarked = list(Tenant.objects.filter(secret_key_marks=[]).values_list("pk", flat=True))
        if Tenant.objects.exclude(secret_key_marks__contained_by=known).exists() or _shows_another_key(unmarked):
            raise StartupError(WRONG_KEY.format(path=settings.HOME / "secret_key"))


def _shows_another_key(unmarked: list[int]) -> bool:
    """For tenants that are older than marks, and so older than any key that has the generated prefix."""
    if not unmarked:
        return False
    if all(key.startswith(GENERATED_KEY_PREFIX) for key in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)):
        return True
    agents = Agent.objects.filter(tenant__in=unmarked).exclude(sealed_provider_key="")
    sealed = [
        *agents.values_list("sealed_provider_key", flat=True),
        *Webhook.objects.filter(tenant__in=unmarked).values_list("sealed_secret", flat=True),
    ]
    return bool(sealed) and not any(map(can_unseal, sealed))


def require_secret_key() -> None:
    """Check the key, and note that it is in use from now on."""
    check_secret_key()
    known = secret_key_marks()
    with all_tenants("tenant look-up"):
        for tenant in Tenant.objects.exclude(secret_key_marks__contains=known[:1]):
            tenant.secret_key_marks = [known[0], *(tenant.secret_key_marks or known[1:])]
            tenant.save(update_fields=["secret_key_marks"])
    is_checked.set()


def accept_secret_key() -> None:
    """Stop asking for the keys that are no longer known."""
    known = secret_key_marks()
    with all_tenants("tenant look-up"):
        for tenant in Tenant.objects.all():
            kept = [mark for mark in known[1:] if mark in tenant.secret_key_marks]
            Tenant.objects.filter(pk=tenant.pk).update(secret_key_marks=[known[0], *kept])
