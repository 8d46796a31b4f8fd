"""Scores recall against questions whose answers are known."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q

from agents.access.actor import Actor
from agents.base.validation import clean_text
from agents.errors import Invalid
from memory.conversations.sessions import sessions_of
from memory.models import Memory, Message
from memory.transfer.history import lower_keys

Citation = tuple[str, str]  # session and message, or "" and a memory's own id


@dataclass(frozen=True)
class Question:
    query: str
    kind: str
    evidence: frozenset[str]  # ids: "message", "session/message", or a memory's


class Figures(NamedTuple):
    precision: float
    recall: float
    reciprocal_rank: float


def read_questions(document: Any) -> list[Question]:
    records = lower_keys(document).get("questions") if isinstance(document, dict) else None
    if not isinstance(records, list) or not records:
        raise Invalid('Expected {"questions": [{"query": …, "evidence": [ids]}, …]} with at least one question.')
    questions = []
    for place, record in enumerate(records):
        record = lower_keys(record) if isinstance(record, dict) else {}
        evidence = record.get("evidence")
        if not isinstance(record.get("query"), str) or not record["query"].strip():
            raise Invalid("Must be a string.", field=f"questions.{place}.query")
        clean_text(record["query"], f"questions.{place}.query", limit=settings.MAX_QUERY_CHARS)
        if not isinstance(evidence, list) or not evidence or any(type(item) not in (str, int) for item in evidence):
            raise Invalid("Must be a list of at least one id.", field=f"questions.{place}.evidence")
        questions.append(Question(record["query"], str(record.get("kind") or "other"), frozenset(map(str, evidence))))
    return questions


def unknown_evidence(actor: Actor, user: str, agent: str, questions: Sequence[Question]) -> list[str]:
    """A typing mistake here would look like bad recall."""
    with actor.transaction():
        messages = Message.objects.filter(session__in=sessions_of(actor, user, agent))
        known = {
            name
            for pair in messages.values_list("session__external_id", "external_id")
            for name in (pair[1], "/".join(pair))
        }
        memories = Memory.objects.filter(
            Q(collection__user__external_id=user) | Q(collection__user=None, collection__space=None),
            tenant_id=actor.tenant_id,
        )
        known |= {str(name) for pair in memories.values_list("uuid", "external_id") for name in pair}
    return sorted({name for question in questions for name in question.evidence} - known)


def first_cited(results: Iterable[dict[str, Any]], k: int) -> list[Citation]:
    """The first k distinct messages that the results cite. A memory that cites none stands for itself."""
    cited: dict[Citation, None] = {}
    for result in results:
        sources = [(source["session"], source["message"]) for source in result["sources"]]
        cited.update(dict.fromkeys(sources or [("", result["external_id"] or str(result["id"]))]))
    return list(cited)[:k]


def judge(question: Question, cited: Sequence[Citation], k: int) -> Figures:
    matches = [question.evidence & {message, f"{session}/{message}"} for session, message in cited]
    ranks = [rank for rank, match in enumerate(matches, 1) if match]
    found = frozenset().union(*matches)
    return Figures(len(ranks) / k, len(found) / len(question.evidence), 1 / ranks[0] if ranks else 0)


def by_kind(judged: Sequence[tuple[Question, Figures]]) -> list[tuple[str, int, Figures]]:
    """Means for each kind of question, and last for all of them."""
    groups: dict[str, list[Figures]] = defaultdict(list)
    for question, figures in judged:
        groups[question.kind].append(figures)
    named = [*sorted(groups.items()), ("all", [figures for _, figures in judged])]
    return [(kind, len(group), Figures(*map(mean, zip(*group, strict=True)))) for kind, group in named]
