"""What a model is shown of the user's memory besides a fact's neighbours, so that it knows who and what is meant."""

from django.db.models import Q
from django.utils import timezone

from agents.scope import tenant_scope
from memory.models import Kind, Memory, Status
from memory.text.secrets import find_secrets

MOST_SHOWN = 40


def standing_facts(tenant_id: int, collection_id: int, labels: list[str]) -> list[Memory]:
    """The weightiest current facts with these labels, and among equals the latest."""
    current = Memory.objects.filter(
        Q(expires_at=None) | Q(expires_at__gt=timezone.now()),
        collection=collection_id,
        topic__isnull=False,  # for its index: every learned memory has one
        status=Status.ACTIVE,
        labels=labels,
    )
    with tenant_scope(tenant_id):
        facts = current.filter(kind__in=[Kind.SEMANTIC, Kind.PROCEDURAL]).order_by("-importance", "-stated_at", "-pk")
        return list(filter(may_be_shown, facts[:MOST_SHOWN]))


def may_be_shown(memory: Memory) -> bool:
    """A memory that was written directly may hold a secret. A model must neither see nor reword that one."""
    return not find_secrets(memory.text)
