"""Remembers when a member of a space was last shown something from outside it.

A model may put what it was shown in any words, so a reply cannot be cleared by its words alone.
"""

from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from agents.access.actor import Actor
from agents.models import SpaceMember
from agents.scope import read_once
from memory.models import Session

IN_A_PROMPT = timedelta(days=1)  # how long before its session a read may have been made for a conversation

# Each row is written at most once an hour. One that is locked is passed over, so that no read waits for a write.
IS_STALE = "({column} IS NULL OR {column} < now() - interval '1 hour')"
MARK = f"""
    WITH person AS (SELECT id FROM agents_enduser WHERE tenant_id = %(tenant)s AND external_id = %(user)s),
    shown AS (
        SELECT space_id FROM memory_collection
        WHERE id = ANY(%(shown)s::bigint[]) AND size > 0 AND coalesce(user_id, space_id) IS NOT NULL),
    for_spaces_to_come AS (
        UPDATE agents_enduser SET shown_at = now() WHERE EXISTS (TABLE shown) AND id = ANY(ARRAY(
            SELECT id FROM agents_enduser WHERE id = (TABLE person) AND {IS_STALE.format(column="shown_at")}
            FOR NO KEY UPDATE SKIP LOCKED)))
    UPDATE agents_spacemember SET shown_outside_at = now() WHERE id = ANY(ARRAY(
        SELECT id FROM agents_spacemember member
        WHERE user_id = (TABLE person) AND {IS_STALE.format(column="shown_outside_at")}
        AND EXISTS (SELECT FROM shown WHERE space_id IS DISTINCT FROM member.space_id)
        FOR NO KEY UPDATE SKIP LOCKED))
    RETURNING id
"""
# For a statement that has the user as `u`: whether `note_shown` could have anything to write.
NEEDS_NOTING = f"{IS_STALE.format(column='u.shown_at')} OR EXISTS (SELECT FROM agents_spacemember WHERE user_id = u.id)"


def note_shown(actor: Actor, user: str | None, collection_ids: Iterable[int]) -> None:
    """Note that a read for this user returned memories of these collections."""
    if user and not (actor.is_browsing or actor.is_bound_to_space) and (shown := list(set(collection_ids))):
        read_once(actor.tenant_id, MARK, {"tenant": actor.tenant_id, "user": user, "shown": shown})


def was_shown_outside(actor: Actor, user: str, space: str | None, session: Session | None = None) -> bool:
    """Whether a model that writes to a space for this user may have something from elsewhere in view."""
    if space is None or actor.is_bound_to_space:
        return False
    since = (session.created_at if session else timezone.now()) - IN_A_PROMPT
    member = SpaceMember.objects.filter(tenant_id=actor.tenant_id, space__name=space, user__external_id=user)
    with actor.transaction():
        return member.filter(shown_outside_at__gte=since).exists()
