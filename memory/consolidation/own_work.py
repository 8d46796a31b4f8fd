"""Makes candidates of what an agent promised, decided and did. They are marked as the agent's."""

import re
from collections.abc import Iterator

from agents.scope import tenant_scope
from memory.consolidation.candidates import Candidate, Transcript
from memory.consolidation.neighbours import topic_of
from memory.consolidation.sorts import NOON
from memory.models import Collection, Kind, Memory, Message, Role, Sort
from memory.store.outside import from_outside, is_near_outside, may_have_seen_more
from memory.store.vectors import vectors_for, with_scale
from memory.text.dates import spell_out
from memory.text.echoes import BLANK
from memory.text.own_work import Act, Deed, deeds_in, outcome_of
from memory.text.schedule import closes_something, day_for, opens_a_ticket, references
from memory.text.terms import terms

CATEGORY = "own work"
IMPORTANCE = {Act.PROMISED: 0.7, Act.DECIDED: 0.6, Act.DID: 0.5}
OPENS_A_CASE = re.compile(
    r"\b(?:open|creat|fil|rais|logg|escalat)\w* .*\b(?:ticket|case|claim)\b|\bopened [A-Z]+-\d", re.I
)
FROM_OUTSIDE = "It may repeat something from outside the space."


class OwnWorkExtractor:
    """It runs beside whichever extractor reads the user's words."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def extract(self, transcript: Transcript) -> list[Candidate]:
        found = [(message, deed) for message, deed in _deeds(transcript) if BLANK not in deed.span.of(message.content)]
        with tenant_scope(self._collection.tenant_id):
            private = from_outside(
                self._collection,
                [deed.text for message, deed in found if may_have_seen_more(message)],
                transcript.messages,
            )
        candidates = [_candidate(message, deed, transcript) for message, deed in found]
        private |= self._near_outside([deed.text for message, deed in found if not message.recallable])
        for candidate, (_, deed) in zip(candidates, found, strict=True):
            candidate.rejection = FROM_OUTSIDE if deed.text in private else ""
        return candidates

    def _near_outside(self, texts: list[str]) -> set[str]:
        """A reply that is not shared was written with private memory in view, and may put it in other words."""
        if not (texts and self._collection.space_id):
            return set()
        vectors = with_scale(vectors_for(said := [Memory(text=text) for text in texts]))
        with tenant_scope(self._collection.tenant_id):
            return {memory.text for memory in said if is_near_outside(self._collection, memory, vectors)}


def _deeds(transcript: Transcript) -> Iterator[tuple[Message, Deed]]:
    said = [*transcript.earlier, *transcript.messages]
    tools = {call["id"]: call["function"]["name"] for message in said for call in message.tool_calls}
    fetched = [" ".join(terms(message.content)) for message in said if message.role == Role.TOOL]
    replies = [
        (message, deed)
        for message in transcript.messages
        if message.role == Role.ASSISTANT and not message.listing
        for deed in deeds_in(message.content)
        if not _is_copied(deed, fetched)
    ]
    told = {number for _, deed in replies for number in references(deed.text)}
    outcomes = [
        (message, deed)
        for message in transcript.messages
        if message.role == Role.TOOL
        and (deed := outcome_of(tools.get(message.tool_call_id, message.name), message.content))
        and not references(deed.text) & told  # the reply says it better
    ]
    yield from sorted([*replies, *outcomes], key=lambda found: found[0].position)


def _is_copied(deed: Deed, fetched: list[str]) -> bool:
    """A promise or a decision that stands in a tool's result is its writer's."""
    return deed.act != Act.DID and any(" ".join(terms(deed.text)) in text for text in fetched)


def _candidate(message: Message, deed: Deed, transcript: Transcript) -> Candidate:
    now = transcript.local_time(message)
    is_a_case = opens_a_ticket(deed.text) or (OPENS_A_CASE.search(deed.text) and not closes_something(deed.text))
    is_open = deed.act == Act.PROMISED or (deed.act == Act.DID and is_a_case)
    sort = Sort.TASK if is_open else Sort.FACT if deed.act == Act.DECIDED else Sort.EVENT
    verb = "ran" if message.role == Role.TOOL else deed.act
    memory = Memory(
        text=f"The assistant {verb}: {spell_out(deed.text, now, ahead=True)}",
        by_agent=True,
        kind=Kind.EPISODIC if sort == Sort.EVENT else Kind.SEMANTIC,
        sort=sort,
        category=CATEGORY,
        topic=topic_of(CATEGORY),
        importance=IMPORTANCE[deed.act],
        occurred_at=message.at,
    )
    if is_open and (day := day_for(deed.text, now)) and day.start > now:
        memory.occurred_at = day.start.replace(hour=NOON)
    return Candidate(memory, [(message, deed.span)])
