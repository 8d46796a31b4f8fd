"""Procedures: reports of tool runs add up to what works for a type of task."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from uuid import uuid4

from django.conf import settings
from django.db.models import Case, F, FloatField, Q, QuerySet, Value, When
from django.utils import timezone
from pgvector.django import MaxInnerProduct

from agents.access.actor import Actor
from agents.base.validation import check_id, clean_text
from agents.errors import Invalid, ProviderError
from agents.models import Permission
from agents.providers.calibration import scale_of
from agents.providers.embeddings import embed
from memory.editing.known_ids import IdTaken
from memory.models import Collection, Kind, Memory, Procedure, Status, ToolRun
from memory.store import index, tombstones
from memory.store.owners import check_learning, collections_of, open_collection, readable_collections
from memory.store.passing import FULL
from memory.store.shown import note_shown
from memory.store.vectors import Vectors, try_vectors_for
from memory.text.terms import terms

CATEGORY, ID_PREFIX = "procedures", "procedure:"
OFFERED, LEAST_PERCENT = 3, 60
SIMILAR, AS_SIMILAR = 0.35, 0.2  # a cosine; and how far behind the best one may be
MOST_TOOLS, LONGEST_MS = 30, 10**10
CONSIDERED = 2_000
# A name from a program. A sentence, an address or a long number would be someone's words.
NAME = re.compile(r"(?!.*\d{5})[A-Za-z][A-Za-z0-9_.:-]{0,63}")


def record_run(
    actor: Actor,
    *,
    user: str | None,
    agent: str,
    task_type: str,
    tools: Sequence[str],
    success: bool,
    duration_ms: float,
    id: str | None = None,
) -> tuple[Procedure, bool]:
    """Returns the procedure, and whether the run was new. With no user it counts for the whole agent."""
    actor.require(Permission.WRITE)
    actor.check_user(user)
    _check_run(task_type, tools, duration_ms, is_shared=user is None)
    digest = None if id is None else hashlib.sha256(check_id(id, "id").encode()).hexdigest()[:32]
    draft = _describe(task_type.strip(), tools)
    with actor.transaction():
        known = Memory.objects.filter(collection__in=collections_of(actor, user, agent), external_id=draft.external_id)
        is_known = known.exists()
    vectors = Vectors() if is_known else try_vectors_for([draft])
    with open_collection(actor, user, agent) as collection:  # its lock keeps concurrent reports apart
        check_learning(collection)
        if digest and (tombstone := tombstones.of_report(collection, draft, digest)):
            return Procedure(collection=collection, memory=Memory(uuid=tombstone.memory or uuid4()), tools=[]), False
        procedure = _open_procedure(collection, draft, vectors, task_type=task_type.strip(), tools=list(tools))
        if digest and not _note_report(procedure, digest, success, duration_ms):
            return procedure, False
        procedure.runs += 1
        procedure.successes += success
        procedure.total_ms += duration_ms
        procedure.save()
        in_use = {"status": Status.ACTIVE, "archived_at": None, "last_accessed_at": timezone.now()}
        Memory.objects.filter(pk=procedure.memory_id).update(**in_use, importance=FULL, full_importance=None)
    return procedure, True


def _note_report(procedure: Procedure, digest: str, success: bool, duration_ms: float) -> bool:
    """False if it has been counted already. Raises if its id is another run's."""
    known = ToolRun.objects.filter(procedure__collection=procedure.collection_id, digest=digest)
    outcome = {"success": success, "duration_ms": duration_ms}
    if not known.exists():
        ToolRun.objects.create(tenant_id=procedure.tenant_id, procedure=procedure, digest=digest, **outcome)
        return True
    if not known.filter(Q(**outcome) | Q(success=None), procedure=procedure).exists():
        raise IdTaken("A run with another task, other tools or another outcome has this id. Use a new id.")
    return False


def _check_run(task_type: str, tools: Sequence[str], duration_ms: float, *, is_shared: bool) -> None:
    if not 1 <= len(tools) <= MOST_TOOLS:
        raise Invalid(f"Name from 1 to the limit of {MOST_TOOLS} tools.", field="tools")
    if not 0 <= duration_ms <= LONGEST_MS:
        raise Invalid(f"Must be from 0 to {LONGEST_MS:,}.", field="duration_ms")
    for field, name in (("task_type", task_type), *(("tools", tool) for tool in tools)):
        check_id(name, field)
        if is_shared and not NAME.fullmatch(name):
            raise Invalid("Every user sees this, so it must be a name such as book_flight, not free text.", field=field)


def _describe(task_type: str, tools: Sequence[str]) -> Memory:
    identity = json.dumps([_words(task_type).casefold(), list(tools)])
    memory = Memory(
        kind=Kind.PROCEDURAL,
        category=CATEGORY,
        text=f"{_words(task_type)}: {', then '.join(tools)}",
        external_id=ID_PREFIX + hashlib.sha256(identity.encode()).hexdigest()[:32],
    )
    return index.describe(memory)


def _words(name: str) -> str:
    return " ".join(re.sub(r"[_.:-]|(?<=[a-z])(?=[A-Z])", " ", name).split()) or name


def _open_procedure(collection: Collection, draft: Memory, vectors: Vectors, **fields: object) -> Procedure:
    memory = Memory.objects.filter(collection=collection, external_id=draft.external_id).first()
    if memory is None:
        vectors.attach(collection, [draft])
        index.add(collection, [draft])
    owner = {"tenant_id": collection.tenant_id, "collection": collection}
    procedure, _ = Procedure.objects.get_or_create(**owner, memory=memory or draft, defaults=fields)
    procedure.collection, procedure.memory = collection, memory or draft
    return procedure


def list_procedures(actor: Actor, *, user: str | None, agent: str) -> QuerySet[Procedure]:
    """The user's own and the agent's."""
    actor.require(Permission.READ)
    theirs = Q(collection__in=readable_collections(actor, user, agent))
    shared = Q(collection__tenant_id=actor.tenant_id, collection__user=None, collection__agent__name=agent)
    shared &= Q(collection__space=None)
    procedures = Procedure.objects.filter(theirs | shared, memory__status=Status.ACTIVE)
    return procedures.select_related("memory", "collection").defer("memory__embedding")


def best_for(actor: Actor, *, user: str | None, agent: str, task: str) -> list[Procedure]:
    """Among those for the most similar tasks, the most successful."""
    task = clean_text(task, "task", limit=settings.MAX_QUERY_CHARS, allow_blank=True)
    proven = list_procedures(actor, user=user, agent=agent).alias(percent=F("successes") * 100)
    proven = proven.filter(percent__gt=F("runs") * LEAST_PERCENT)
    with actor.transaction():
        if not proven.exists():
            return []
    proven = proven.annotate(cosine=_cosine_with(_words(task)))
    with actor.transaction():
        found: list[Procedure] = list(proven.order_by("-runs")[:CONSIDERED])
    wanted = set(terms(_words(task)))
    likeness = {procedure: _likeness(procedure, wanted) for procedure in found}
    least = max(SIMILAR, max(likeness.values(), default=0) - AS_SIMILAR)
    similar = [procedure for procedure in found if likeness[procedure] >= least]
    note_shown(actor, user, (procedure.collection_id for procedure in similar))
    # As if each had also failed once and worked once, so that one lucky run does not beat a long record.
    return sorted(similar, key=lambda procedure: -(procedure.successes + 1) / (procedure.runs + 2))[:OFFERED]


def _cosine_with(task: str) -> Case | Value:
    with suppress(ProviderError):  # the words then decide alone
        embedded = embed([task], hurried=True)
        cosine = scale_of(embedded.model).usual(MaxInnerProduct("memory__embedding", embedded.vectors[0].tolist()) * -1)
        return Case(When(collection__embedder=embedded.model, then=cosine), output_field=FloatField())
    return Value(0.0)


def _likeness(procedure: Procedure, wanted: set[str]) -> float:
    own = set(terms(_words(procedure.task_type)))
    return 1.0 if own and own <= wanted else getattr(procedure, "cosine", None) or 0.0
