"""What one recall may see: the user's collections, their spaces' and the agent's own, with the agent's settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Q

from agents.access.actor import Actor
from agents.access.directory import no_such_agent
from agents.access.spaces import check_member
from agents.base.weights import Ranking, blend_weights
from agents.scope import read_once
from memory.models import Memory
from memory.models.memories import has_trait
from memory.signals import announce_read
from memory.store.owners import Owner
from memory.store.shown import NEEDS_NOTING, note_shown
from memory.text.traits import Trait

# The ORM would take longer to build these look-ups than PostgreSQL takes to answer them.
LOOK_UP = f"""
    SELECT a.ranking, a.weights, a.rerank, u.time_zone, {NEEDS_NOTING},
           c.id, c.user_id IS NOT DISTINCT FROM coalesce(u.id, 0), c.agent_id IS NOT NULL, c.size, c.total_length,
           c.speakers, c.embedder, c.spare_embedder, c.space, c.author, c.author_name,
           EXISTS (SELECT FROM memory_procedure WHERE collection_id = c.id OFFSET 0)
    FROM agents_agent a
    LEFT JOIN agents_enduser u ON u.tenant_id = %(tenant)s AND u.external_id = %(user)s
    LEFT JOIN LATERAL (
        SELECT *, NULL AS space, NULL AS author, NULL AS author_name FROM memory_collection
        WHERE tenant_id = %(tenant)s AND user_id = u.id AND space_id IS NULL
        UNION ALL
        SELECT *, NULL, NULL, NULL FROM memory_collection
        WHERE tenant_id = %(tenant)s AND user_id IS NULL AND space_id IS NULL
        UNION ALL
        SELECT shared.*, (SELECT name FROM agents_space WHERE id = member.space_id), author.external_id,
            coalesce((SELECT username FROM auth_user WHERE id = author.account_id), author.external_id)
        FROM agents_spacemember member
        CROSS JOIN LATERAL (SELECT * FROM memory_collection WHERE space_id = member.space_id OFFSET 0) shared
        LEFT JOIN LATERAL (SELECT * FROM agents_enduser WHERE id = shared.user_id OFFSET 0) author ON true
        WHERE member.user_id = u.id
    ) c ON c.size > 0 AND (c.agent_id = a.id OR c.agent_id IS NULL)
    WHERE a.tenant_id = %(tenant)s AND a.name = %(agent)s
"""


class ReachedCollection(NamedTuple):
    id: int
    is_own: bool  # the user's, in a space or not
    has_agent: bool
    size: int
    total_length: int
    speakers: list[str]
    embedder: str
    spare_embedder: str
    space: str | None = None
    author: str | None = None
    author_name: str | None = None
    has_procedures: bool = False


@dataclass(frozen=True)
class Reach:
    user: str
    agent: str
    ranking: Ranking
    weights: dict[str, float]
    rerank: bool
    time_zone: ZoneInfo
    needs_noting: bool  # whether `note_shown` could have anything to write
    parts: list[ReachedCollection]

    @property
    def collection_ids(self) -> list[int]:
        return [part.id for part in self.parts]

    @property
    def own_ids(self) -> list[int]:
        """Without the agent's own knowledge, or what others have put in a space."""
        return [part.id for part in self.parts if part.is_own]

    @property
    def shared_ids(self) -> list[int]:
        return [part.id for part in self.parts if part.space]

    @property
    def holds_for_user(self) -> Q:
        """Their own memories, and what other members have said that is not about themselves."""
        own = Q(collection__in=self.own_ids)
        return own | Q(~has_trait(Trait.OF_ONESELF), collection__in=self.shared_ids) if self.shared_ids else own

    def owner_of(self, part: ReachedCollection) -> Owner:
        user, agent = self.user if part.is_own else part.author, self.agent if part.has_agent else None
        return Owner(user=user, agent=agent, space=part.space, author_name=part.author_name)

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def mean_length(self) -> float:
        return max(sum(part.total_length for part in self.parts) / self.size, 1)

    @property
    def speakers(self) -> list[str]:
        return [name for part in self.parts for name in part.speakers]


def find_reach(actor: Actor, user: str, agent: str) -> Reach:
    actor.check_user(user)
    actor.check_agent(agent)
    rows = read_once(actor.tenant_id, LOOK_UP, {"tenant": actor.tenant_id, "user": user, "agent": agent})
    if not rows:
        raise no_such_agent()
    ranking, overrides, rerank, time_zone, needs_noting = rows[0][:5]
    parts = [ReachedCollection(*row[5:]) for row in rows if row[5] is not None]
    if (wanted := actor.spaces) is not None:
        check_member(actor, user, wanted - {part.space for part in parts})
        # A key that is bound to a space gets the agent's own knowledge, as every key does.
        parts = [
            part
            for part in parts
            if part.space in wanted or (actor.is_bound_to_space and not (part.is_own or part.space))
        ]
    weights = blend_weights(ranking, overrides)
    return Reach(user, agent, Ranking(ranking), weights, rerank, ZoneInfo(time_zone or "UTC"), needs_noting, parts)


def announce_shown(actor: Actor, reach: Reach, memories: Sequence[Memory]) -> None:
    """Call it with what a read is about to return."""
    announce_read(Memory, actor.tenant_id, memories)
    if reach.needs_noting:
        note_shown(actor, reach.user, (memory.collection_id for memory in memories))
