"""Reading memories by id and in lists."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, cast
from uuid import UUID

from django.db.models import F, QuerySet, TextField
from django.db.models.expressions import RawSQL
from django.utils import timezone

from agents.access.actor import Actor
from agents.base.rows import loaded
from agents.errors import NotFound
from agents.models import Permission
from memory.models import Kind, Memory
from memory.models.memories import FOR_THE_DATABASE
from memory.signals import announce_read
from memory.store.filters import Filters
from memory.store.owners import Owner, all_collections_of, listed_collections
from memory.store.shown import note_shown


class Citation(TypedDict):
    session: str
    message: str


class Origin(Owner):
    """Whose a memory is and which messages it came from, in the caller's ids."""

    cited: list[Citation]


if TYPE_CHECKING:
    from django_stubs_ext import WithAnnotations

    ShownMemory = WithAnnotations[Memory, Origin]
else:
    ShownMemory = Memory

FIELDS = [field.attname for field in Memory._meta.concrete_fields if field.name not in FOR_THE_DATABASE]

# Extra columns that name a memory's owner and sources in the caller's ids.
USER_SQL = """(SELECT u.external_id FROM memory_collection c JOIN agents_enduser u ON u.id = c.user_id
    WHERE c.id = memory_memory.collection_id)"""
AGENT_SQL = """(SELECT a.name FROM memory_collection c JOIN agents_agent a ON a.id = c.agent_id
    WHERE c.id = memory_memory.collection_id)"""
SPACE_SQL = """(SELECT s.name FROM memory_collection c JOIN agents_space s ON s.id = c.space_id
    WHERE c.id = memory_memory.collection_id)"""
AUTHOR_SQL = """(SELECT coalesce((SELECT username FROM auth_user WHERE id = u.account_id), u.external_id)
    FROM memory_collection c JOIN agents_enduser u ON u.id = c.user_id
    WHERE c.id = memory_memory.collection_id AND c.space_id IS NOT NULL)"""
CITED_SQL = """ARRAY(
    SELECT ARRAY[(SELECT external_id FROM memory_session WHERE id = m.session_id), m.external_id]
    FROM memory_source s,
    LATERAL (SELECT session_id, external_id FROM memory_message WHERE id = s.message_id OFFSET 0) m
    WHERE s.memory_id = memory_memory.id ORDER BY s.id)"""


class CitationsField(TextField):
    def from_db_value(self, pairs: list[list[str]], *details: Any) -> list[Citation]:
        return citations(pairs)


def citations(pairs: list[list[str]]) -> list[Citation]:
    return [{"session": session, "message": message} for session, message in pairs]


def from_row(values: Sequence[Any], names: Sequence[str] = FIELDS) -> Memory:
    return loaded(Memory, names, values)


def with_origin(memory: Memory, **origin: Unpack[Origin]) -> ShownMemory:
    """Like `for_display`, for a memory whose origin is already known."""
    vars(memory).update(origin)
    return cast(ShownMemory, memory)


def for_display(memories: QuerySet[Memory]) -> QuerySet[ShownMemory]:
    """Load each memory with its `Origin`, which every surface shows."""
    return memories.annotate(
        user=RawSQL(USER_SQL, [], TextField()),
        agent=RawSQL(AGENT_SQL, [], TextField()),
        space=RawSQL(SPACE_SQL, [], TextField()),
        author_name=RawSQL(AUTHOR_SQL, [], TextField()),
        cited=RawSQL(CITED_SQL, [], CitationsField()),
    )


def is_anothers(memory: ShownMemory, user: str | None) -> bool:
    """Whether another member put it in a space."""
    return memory.space is not None and memory.user not in (None, user)


def told_to(user: str | None, memory: ShownMemory, text: str | None = None) -> str:
    """Its text after the name of whoever said it, so that another member's "I" is not taken for this user's."""
    words = memory.attributed(text)
    is_unnamed = is_anothers(memory, user) and not (memory.speaker or memory.by_agent)
    return f"{memory.author_name}: {words}" if is_unnamed else words


def memories_by_id(actor: Actor, ids: Iterable[str | UUID], *, shared: bool = False) -> QuerySet[Memory]:
    """An id that is malformed, unknown or someone else's matches nothing."""
    uuids = []
    for value in ids:
        with suppress(ValueError):
            uuids.append(UUID(str(value)))
    return Memory.objects.filter(actor.reach(shared=shared), uuid__in=uuids)


def access_memory(actor: Actor, memory_id: str | UUID, *, shared: bool = False) -> ShownMemory:
    """Find a memory within the actor's reach, or raise `NotFound`. It checks no permission; `read_memory` does."""
    with actor.transaction():
        memory = for_display(memories_by_id(actor, [memory_id], shared=shared)).first()
    if memory is None:
        raise NotFound("No such memory.")
    return memory


def read_memory(actor: Actor, memory_id: str | UUID) -> ShownMemory:
    actor.require(Permission.READ)
    memory = access_memory(actor, memory_id, shared=True)
    if memory.expires_at and memory.expires_at <= timezone.now():
        raise NotFound("No such memory.")
    announce_read(Memory, actor.tenant_id, [memory])
    note_shown(actor, actor.user or memory.user, [memory.collection_id])
    return memory


def list_memories(actor: Actor, *, user: str | None, agent: str | None, filters: Filters) -> QuerySet[ShownMemory]:
    actor.require(Permission.READ)
    with actor.transaction():
        collections = list(listed_collections(actor, user, agent).values_list("pk", flat=True))
    note_shown(actor, user, collections)
    return for_display(Memory.objects.filter(filters.condition(), collection__in=collections))


def list_left_behind(actor: Actor, *, user: str) -> QuerySet[ShownMemory]:
    """What the user put in spaces that they have left. The members still see it, and the user can forget it."""
    actor.require(Permission.READ)
    left = all_collections_of(actor, user, None).exclude(space=None).exclude(space__in=actor.spaces_joined_by(user))
    return for_display(Memory.objects.filter(collection__in=left))


def older_versions(ids: set[int], *, by_anyone: bool = False) -> set[int]:
    """What these memories replaced, and what those replaced. In a space, by default only their author's own."""
    found: set[int] = set()
    while ids:
        replaced = Memory.objects.filter(replaced_by__in=ids).exclude(kind=Kind.EXCERPT)
        replaced = replaced if by_anyone else replaced.filter(collection=F("replaced_by__collection"))
        ids = set(replaced.values_list("pk", flat=True)) - found
        found |= ids
    return found
