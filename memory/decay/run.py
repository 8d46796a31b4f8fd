"""One tenant's decay, in batches.

Fading takes no user's lock and steps over rows that a writer holds. The rarer steps take the lock for one batch.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import partial
from itertools import groupby

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from agents.models import DEFAULT_AGENT, Agent, WebhookEvent
from agents.scope import tenant_scope
from agents.webhooks.events import emit
from memory.conversations.run_queue import log_run
from memory.decay import expiry
from memory.decay.fading import Rates
from memory.decay.upgrade import review_archives
from memory.models import Collection, DecayRun, Decision, Memory, ScratchEntry, Status, Trigger, Verdict
from memory.signals import announce_write
from memory.store.owners import locked_collection
from memory.store.passing import FULL

BATCH, LOCKED_BATCH = 5_000, 250
STEPS = ("examined", "expired", "faded", "archived", "deleted", "messages", "scratchpad")


def advance(run: DecayRun, *, dry_run: bool = False) -> Iterator[int]:
    """Decay one tenant's memories, yielding the size of each group of collections that is done.

    A later call goes on from there.
    """
    if not dry_run:
        review_archives(run.tenant_id)
    counts = Counter(dict.fromkeys(STEPS, 0) | run.counts)
    for agent, group in _groups(run):
        rates = Rates(agent, run.as_of)
        ids = [collection.pk for collection in group]
        counts["examined"] += sum(collection.size for collection in group)
        counts.update(_preview(run, rates, ids) if dry_run else _decay(run, rates, ids))
        run.counts, run.reached = dict(counts), ids[-1]
        _save(run, dry_run)
        yield sum(collection.size for collection in group)
    with tenant_scope(run.tenant_id):
        notes = ScratchEntry.objects.filter(tenant_id=run.tenant_id, expires_at__lte=run.as_of)
        counts["scratchpad"] += notes.count() if dry_run else notes.delete()[0]
    run.counts, run.finished_at = dict(counts), timezone.now()
    _save(run, dry_run)


def _save(run: DecayRun, dry_run: bool) -> None:
    if not dry_run:
        with tenant_scope(run.tenant_id):
            DecayRun.objects.filter(pk=run.pk).update(
                counts=run.counts, reached=run.reached, finished_at=run.finished_at
            )


def _groups(run: DecayRun) -> Iterator[tuple[Agent, list[Collection]]]:
    """Neighbouring collections of one agent, up to about a batch of memories. Shared ones follow the default agent."""
    while True:
        with tenant_scope(run.tenant_id):
            agents = {agent.pk: agent for agent in Agent.objects.filter(tenant_id=run.tenant_id)}
            following = Collection.objects.filter(tenant_id=run.tenant_id, pk__gt=run.reached).order_by("pk")
            page = list(following.only("agent", "size")[:1_000])
        if not page:
            return
        default = next(agent for agent in agents.values() if agent.name == DEFAULT_AGENT)
        for agent_id, collections in groupby(page, lambda collection: collection.agent_id):
            group: list[Collection] = []
            for collection in collections:
                if group and sum(member.size for member in group) + collection.size > BATCH:
                    yield agents.get(agent_id or 0, default), group
                    group = []
                group.append(collection)
            yield agents.get(agent_id or 0, default), group


def _old_messages(rates: Rates, collections: Sequence[int]) -> QuerySet:
    days = rates.agent.retention_days
    found = expiry.past_retention(collections, rates.now - timedelta(days=days or 0))
    return found if days else found.none()


def _preview(run: DecayRun, rates: Rates, collections: Sequence[int]) -> dict[str, int]:
    stays = Q(expires_at=None) | ~rates.expired
    with tenant_scope(run.tenant_id):
        counts = Memory.objects.filter(collection__in=collections).aggregate(
            expired=Count("pk", filter=rates.expired),
            deleted=Count("pk", filter=stays & rates.to_delete),
            faded=Count("pk", filter=stays & ~rates.to_delete & rates.to_fade),
            archived=Count("pk", filter=stays & rates.to_archive),
        )
        return counts | {"messages": _old_messages(rates, collections).count()}


def _decay(run: DecayRun, rates: Rates, collections: Sequence[int]) -> dict[str, int]:
    memories = Memory.objects.filter(collection__in=collections)
    locked = partial(_under_lock, run.tenant_id)
    return {
        "expired": locked(memories.filter(rates.expired), "collection", expiry.delete_expired),
        "deleted": locked(memories.filter(rates.to_delete), "collection", expiry.delete_memories),
        "faded": _fade(run.tenant_id, rates, memories),
        "archived": locked(memories.filter(rates.to_archive), "collection", partial(_archive, run)),
        "messages": locked(_old_messages(rates, collections), "session__collection", expiry.empty_messages),
    }


def _fade(tenant_id: int, rates: Rates, memories: QuerySet[Memory]) -> int:
    due, faded = memories.filter(rates.to_fade), 0
    with tenant_scope(tenant_id):
        ids = list(due.values_list("pk", flat=True))
    for start in range(0, len(ids), LOCKED_BATCH * 2):
        with tenant_scope(tenant_id):
            batch = Memory.objects.filter(pk__in=ids[start : start + LOCKED_BATCH * 2])
            free = list(batch.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
            faded += Memory.objects.filter(pk__in=free).update(importance=rates.importance, full_importance=FULL)
    return faded


def _under_lock(tenant_id: int, due: QuerySet, owner: str, change: Callable[[Collection, list[int]], None]) -> int:
    with tenant_scope(tenant_id):
        found = list(due.order_by(owner, "pk").values_list(owner, "pk"))
    changed = 0
    for collection_id, rows in groupby(found, lambda row: row[0]):
        ids = [key for _, key in rows]
        for start in range(0, len(ids), LOCKED_BATCH):
            with locked_collection(tenant_id, collection_id) as collection:
                # Asked again, since one may have been used or restored meanwhile.
                batch = list(due.filter(pk__in=ids[start : start + LOCKED_BATCH]).values_list("pk", flat=True))
                if collection and batch:
                    change(collection, batch)
                    changed += len(batch)
    return changed


def _archive(run: DecayRun, collection: Collection, ids: list[int]) -> None:
    memories = Memory.objects.filter(pk__in=ids)
    log = log_run(collection, Trigger.DECAY, run.actor)
    Decision.objects.bulk_create(
        Decision(
            tenant_id=run.tenant_id,
            run=log,
            verdict=Verdict.UPDATE,
            text=text,
            importance=importance,
            reason="Archived: it was passing and hardly used, and its importance is under the agent's minimum.",
            memory_id=key,
            before={"fields": {"status": Status.ACTIVE, "archived_at": None}},
        )
        for key, text, importance in memories.values_list("pk", "text", "importance")
    )
    memories.update(status=Status.ARCHIVED, archived_at=run.as_of)
    announce_write(Memory, "changed", run.tenant_id, memories.only("pk"))
    emit(WebhookEvent.MEMORY_UPDATED, collection, ({"memory": key} for key in memories.values_list("uuid", flat=True)))
