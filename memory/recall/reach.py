"""What one recall may see: the user's collections and the agent's own, with the agent's settings."""

from dataclasses import dataclass
from typing import NamedTuple
from zoneinfo import ZoneInfo

from agents.access.actor import Actor
from agents.access.directory import no_such_agent
from agents.base.weights import Ranking, blend_weights
from agents.scope import read_once

# The ORM would take longer to build these look-ups than PostgreSQL takes to answer them.
LOOK_UP = """
    SELECT a.ranking, a.weights, a.rerank, u.time_zone,
           c.id, c.user_id IS NOT NULL, c.agent_id IS NOT NULL, c.size, c.total_length, c.speakers, c.embedder,
           c.spare_embedder
    FROM agents_agent a
    LEFT JOIN agents_enduser u ON u.tenant_id = %(tenant)s AND u.external_id = %(user)s
    LEFT JOIN LATERAL (
        SELECT * FROM memory_collection WHERE tenant_id = %(tenant)s AND user_id = u.id
        UNION ALL
        SELECT * FROM memory_collection WHERE tenant_id = %(tenant)s AND user_id IS NULL
    ) c ON c.size > 0 AND (c.agent_id = a.id OR c.agent_id IS NULL)
    WHERE a.tenant_id = %(tenant)s AND a.name = %(agent)s
"""


class ReachedCollection(NamedTuple):
    """A collection."""

    id: int
    has_user: bool
    has_agent: bool
    size: int
    total_length: int
    speakers: list[str]
    embedder: str
    spare_embedder: str


@dataclass(frozen=True)
class Reach:
    user: str
    agent: str
    ranking: Ranking
    weights: dict[str, float]
    rerank: bool
    time_zone: ZoneInfo
    parts: list[ReachedCollection]

    @property
    def collection_ids(self) -> list[int]:
        return [part.id for part in self.parts]

    @property
    def own_ids(self) -> list[int]:
        """Without the agent's own knowledge."""
        return [part.id for part in self.parts if part.has_user]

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
    ranking, overrides, rerank, time_zone = rows[0][:4]
    parts = [ReachedCollection(*row[4:]) for row in rows if row[4] is not None]
    weights = blend_weights(ranking, overrides)
    return Reach(user, agent, Ranking(ranking), weights, rerank, ZoneInfo(time_zone or "UTC"), parts)
