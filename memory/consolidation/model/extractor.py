"""Extraction by a language model."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from itertools import pairwise
from typing import Any

from agents.base.validation import CONTROL
from agents.errors import PromptTooLong, ProviderError
from memory.consolidation.candidates import ASSISTANT_CHARACTERS, PIECE_CHARACTERS, Candidate, Transcript
from memory.consolidation.model import prompts
from memory.consolidation.model.asking import (
    CutShort,
    as_many_as_fit,
    ask,
    index_of,
    list_in,
    number_in,
    room_for_material,
    size_of,
    text_in,
)
from memory.consolidation.model.background import standing_facts
from memory.consolidation.sorts import apply_sort
from memory.models import EntityType, Kind, Memory, Message, Role, Sort
from memory.store.graph.extraction import read_graph
from memory.store.graph.fragments import USER, GraphFragment, Named, Triple
from memory.text.grammar.content import content
from memory.text.secrets import MASK, mask_secrets, safe_for_prompt
from memory.text.sentences import Span, gist, pieces, sentences
from memory.text.terms import terms
from memory.text.tokens import shorten

Part = tuple[Message, Span]

SHORTEST_SPLIT = 400  # characters
MOST_HALVINGS = 3
LONGEST_SUMMARY = 1_000
PLEASANTRIES = set(
    terms("hi hello hey thanks thank ok okay bye goodbye good morning evening night great cool nice lol cheers")
)
ISO_DATE = re.compile(r"(?:as of )?\d{4}-\d\d-\d\d")
AGREES = re.compile(r"\W*(yes|yeah|yep|no|nope|right|correct|exactly|sure|i am|i do)\b", re.I)


class ModelExtractor:
    def extract(self, transcript: Transcript) -> list[Candidate]:
        parts: list[Part] = []
        for message in transcript.messages:
            if message.role == Role.USER:
                parts += [(message, span) for span in pieces(message.content, PIECE_CHARACTERS)]
            elif message.recallable:
                parts += [(message, span) for span in pieces(message.content, ASSISTANT_CHARACTERS)[:1]]
        room = room_for_material(transcript.agent, _instructions(transcript))
        return _extract(transcript, parts, MOST_HALVINGS, max(room // 2, 0))


def _extract(transcript: Transcript, parts: list[Part], halvings: int, room: int) -> list[Candidate]:
    """`room` is the tokens that what is known and what was said earlier may take."""
    said = [span.of(message.content) for message, span in parts if message.role == Role.USER and message.recallable]
    if not any(set(terms(text)) - PLEASANTRIES or AGREES.match(text) for text in said):
        return []  # with nothing to work on, a model makes facts out of its prompt
    size = sum(map(len, said))
    if size > PIECE_CHARACTERS and len(parts) > 1:
        return [candidate for half in _halves(parts) for candidate in _extract(transcript, half, halvings, room)]
    material = _material(transcript, parts, room)
    try:
        answer = ask(transcript, _instructions(transcript), material, prompts.facts_schema(size))
    except CutShort:
        if not halvings or not (halves := _halves(parts)):
            raise
        return [candidate for half in halves for candidate in _extract(transcript, half, halvings - 1, room)]
    except PromptTooLong:
        background = size_of(material) - size_of(material["new_messages"])
        if size_of(material["new_messages"]) > background and (halves := _halves(parts)):
            return [candidate for half in halves for candidate in _extract(transcript, half, halvings, room)]
        if not room:
            raise
        return _extract(transcript, parts, halvings, min(room, background) // 2)
    transcript.summary = mask_secrets(text_in(answer, "summary", LONGEST_SUMMARY)) or transcript.summary
    records = [fact if isinstance(fact, dict) else {"text": fact} for fact in answer["facts"]]
    candidates = {
        place: _candidate(transcript, parts, record)
        for place, record in enumerate(records)
        if text_in(record, "text", 1)
    }
    if records and not candidates:
        raise ProviderError("The language model's facts have no text.")
    for place, candidate in candidates.items():
        candidate.caused_by = candidates.get(index_of(records[place].get("caused_by")))  # type: ignore[arg-type]
    return list(candidates.values())


def _halves(parts: list[Part]) -> list[list[Part]]:
    if len(parts) == 1:
        message, span = parts[0]
        size = max((span.end - span.start) * 2 // 3, SHORTEST_SPLIT)
        parts = [
            (message, Span(span.start + start, span.start + end))
            for start, end in pieces(span.of(message.content), size)
        ]
    return [parts[: len(parts) // 2], parts[len(parts) // 2 :]] if len(parts) > 1 else []


def _instructions(transcript: Transcript) -> str:
    agent = transcript.agent
    categories = (
        f"Where one fits, use one of these categories: {', '.join(agent.categories)}." if agent.categories else ""
    )
    return "\n\n".join(filter(None, [prompts.EXTRACT, categories, agent.extraction_instructions, transcript.guidance]))


def _material(transcript: Transcript, parts: list[Part], room: int) -> dict[str, Any]:
    def shown(message: Message, text: str) -> dict[str, str]:
        speaker = {"speaker": message.name} if message.name else {}
        at = f"{transcript.local_time(message):%A %Y-%m-%d %H:%M}"
        return {"role": message.role, **speaker, "time": at, "text": text}

    known = standing_facts(transcript.agent.tenant_id, transcript.collection_id, [])
    transcript.shown |= {memory.pk for memory in known}
    earlier = [shown(message, gist(message.content)) for message in transcript.earlier if message.recallable]
    return {
        "known": as_many_as_fit([gist(memory.text) for memory in known], room // 2),
        "summary": shorten(safe_for_prompt(transcript.summary), room // 6),
        "earlier_messages": as_many_as_fit(earlier[::-1], room // 3)[::-1],
        "new_messages": [
            {"n": place, **shown(message, span.of(message.content))} for place, (message, span) in enumerate(parts)
        ],
    }


def _candidate(transcript: Transcript, parts: list[Part], record: dict[str, Any]) -> Candidate:
    text = text_in(record, "text", 2_000)
    named = [
        parts[place] for place in map(index_of, list_in(record, "sources")) if place is not None and place < len(parts)
    ]
    said_in = _grounds(transcript, text, named, is_cited=True) or _grounds(transcript, text, parts)[:1]
    first = said_in[0][0] if said_in else parts[0][0]
    now = transcript.local_time(first)
    sort = next((sort for sort in Sort if sort == text_in(record, "sort", 20).lower()), Sort.FACT)
    memory = Memory(
        text=text,
        importance=number_in(record, "importance", 0.6),
        confidence=number_in(record, "confidence", 0.8),
        category=_label(record.get("category")).lower(),
        tags=list(dict.fromkeys(filter(None, (_label(tag).lower() for tag in list_in(record, "tags")))))[:5],
        occurred_at=first.at,
    )
    apply_sort(memory, sort, now)
    if first.name and first.name.lower() not in text.lower():
        memory.text = f"{first.name}: {memory.text}"
    with suppress(ValueError):
        day = date.fromisoformat(text_in(record, "date", 10))
        if memory.kind == Kind.EPISODIC and 1900 <= day.year <= 2200 and day != now.date():
            memory.occurred_at = datetime.combine(day, time(12), now.tzinfo)
    if not said_in:
        return Candidate(memory, [parts[0]], rejection="The user did not say it.")
    return Candidate(memory, said_in, _graph(record, first.name or USER) or read_graph(memory.text, first.name))


def _grounds(transcript: Transcript, text: str, parts: list[Part], *, is_cited: bool = False) -> list[Part]:
    """The user's sentences that have the fact's words, the fullest first. A "yes" has its question's.

    A model rewords freely, so where it cited a message one word will do, unless the fact reads as another's words.
    """
    wanted = content(ISO_DATE.sub("", text))
    others = [said for said in (*transcript.earlier, *transcript.messages) if said.role != Role.USER]
    is_borrowed = any(2 * len(wanted & content(said.content)) > len(wanted) for said in others)
    least_share = 0 if is_cited and not is_borrowed else 1 / 4
    before = {later.pk: earlier for earlier, later in pairwise([*transcript.earlier, *transcript.messages])}
    found = []
    for message, part in dict.fromkeys(parts):
        if message.role != Role.USER:
            continue
        own = wanted - content(message.name)
        words = part.of(message.content)
        shared = {span: own & content(span.of(words)) for span in sentences(words)}
        best = max(map(len, shared.values()), default=0)
        asked = before.get(message.pk)
        if best and len(set().union(*shared.values())) >= len(own) * least_share:
            spans = [span for span, common in shared.items() if len(common) * 2 > best]
            found.append((best, message, Span(part.start + spans[0].start, part.start + spans[-1].end)))
        elif AGREES.match(words) and asked and "?" in asked.content and own & content(asked.content):
            found.append((0, message, part))
    return [(message, span) for _, message, span in sorted(found, key=lambda item: -item[0])]


def _label(value: Any) -> str:
    label = " ".join(CONTROL.sub(" ", value).split())[:60] if isinstance(value, str) else ""
    return "" if MASK in mask_secrets(label) else label


def _graph(record: dict[str, Any], speaker: str) -> GraphFragment | None:
    entities = {}
    for entity in list_in(record, "entities")[:10]:
        entity = entity if isinstance(entity, dict) else {"name": entity}
        kind = _label(entity.get("type")).lower().replace("organization", "organisation")
        if name := _label(entity.get("name")):
            entities[name.lower()] = Named(name, kind if kind in EntityType.values else EntityType.CONCEPT)
    me = dict.fromkeys(["user", "the user", "i", "speaker", speaker.lower()], Named(speaker, EntityType.PERSON))
    triples = []
    for relation in list_in(record, "relations")[:10]:
        subject, predicate, target = (
            _label(relation.get(key)) if isinstance(relation, dict) else "" for key in Triple._fields
        )
        if subject and predicate and target:
            first, second = ((entities | me).get(name.lower(), Named(name)) for name in (subject, target))
            triples.append(Triple(first, predicate.lower().replace(" ", "_"), second))
    others = [named for key, named in entities.items() if key not in me]
    return GraphFragment(others, triples) if others or triples else None
