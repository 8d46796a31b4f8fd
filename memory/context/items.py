"""Turns what is stored into items for the blocks."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta, tzinfo
from functools import reduce
from operator import or_

from django.db.models import Q

from agents.base.prepared import running
from agents.models import Agent
from memory.context.blocks import Cited, Item
from memory.models import Kind, Memory, Procedure, Role, ScratchEntry, Sort, Status
from memory.reader.windows import cue_of
from memory.recall import Hit
from memory.store.agenda import Planned
from memory.store.filters import UNEXPIRED
from memory.store.reads import ShownMemory, for_display, is_anothers
from memory.text.quoting import as_data
from memory.text.secrets import safe_for_prompt
from memory.text.sentences import Span, sentences
from memory.text.terms import fingerprint
from memory.text.traits import Trait, is_vital

IN_DOUBT = "possibly outdated"
LONGEST_BARE_ANSWER = 3  # terms

# A fact that was edited or told again later no longer says just what its older sources do.
# The last column says whether these words told a fact that may have ended.
SOURCES = """
    SELECT s.memory_id, s.message_id, s.start, s."end", substr(said.content, s.start + 1, s."end" - s.start), said.role,
        s.memory_id = ANY(%(excerpts)s::bigint[]) AND EXISTS (
            SELECT FROM memory_source fact WHERE message_id = s.message_id AND memory_id <> s.memory_id
            AND start < s."end" AND s.start < "end"
            AND (SELECT doubted_by_id IS NOT NULL AND status = 'active' FROM memory_memory WHERE id = fact.memory_id))
    FROM memory_source s, LATERAL (SELECT content, role, at FROM memory_message WHERE id = s.message_id OFFSET 0) said
    WHERE s.memory_id = ANY(%(all)s::bigint[]) AND (
        s.memory_id = ANY(%(excerpts)s::bigint[])
        OR (SELECT said.at >= stated_at FROM memory_memory WHERE id = s.memory_id)
    ) ORDER BY s.id
"""


def from_hits(hits: Sequence[Hit], user: str, time_zone: tzinfo) -> list[Item]:
    """The caller is in the tenant's scope."""
    if not hits:
        return []
    excerpts = [hit.memory for hit in hits if hit.memory.kind == Kind.EXCERPT]
    wanted = {"all": [hit.memory.pk for hit in hits], "excerpts": [one.pk for one in excerpts]}
    with running((SOURCES, wanted)) as found:
        uncited = [_from_hit(hit, _label(hit.memory, time_zone)) for hit in hits]
    cited, roles, doubted = defaultdict(list), {}, set()
    for key, message, start, end, words, role, is_doubted in found[0]:
        cited[key].append(Cited(message, Span(start, end), words))
        roles[key] = role
        if is_doubted:
            doubted.add(key)
    questions = _questions_before(excerpts)
    items = []
    for hit, item in zip(hits, uncited, strict=True):
        key = hit.memory.pk
        item = item._replace(cited=cited[key], verbatim=hit.memory.kind == Kind.EXCERPT and bool(cited[key]))
        item = item._replace(label=_label(hit.memory, time_zone, is_doubted=True)) if key in doubted else item
        item = item._replace(speaker=f"tool output {item.speaker}".strip()) if roles.get(key) == Role.TOOL else item
        if hit.memory.traits & Trait.BY_ASSISTANT and not item.speaker:
            item = item._replace(speaker="assistant")
        item = _with_its_author(item, user) if hit.memory.space else item
        items.append(_with_question(item, questions[key]) if key in questions else item)
    return items


def _with_its_author(item: Item, user: str) -> Item:
    """A model must be able to tell another member's "I" from its user's."""
    memory = item.subject.memory
    item = item._replace(space=memory.space)
    if not is_anothers(memory, user):
        return item
    if memory.by_agent or memory.traits & Trait.BY_ASSISTANT:
        return item._replace(space=f"{memory.space}, said to {as_data(memory.author_name)}")
    identity = fingerprint(memory.text, memory.user) if memory.traits & Trait.OF_ONESELF else item.identity
    return item._replace(speaker=f"{item.speaker or memory.author_name} (not the user)", identity=identity)


def _from_hit(hit: Hit, label: str) -> Item:
    memory = hit.memory
    is_excerpt = memory.kind == Kind.EXCERPT
    return Item(
        text=memory.text,
        label=label,
        speaker=memory.speaker if is_excerpt or memory.speaker not in memory.text else "",
        summary=memory.summary,
        outdated=has_ended(memory),
        is_safe=memory.prompt_notes().is_safe,
        identity=memory.fingerprint,
        subject=hit,
    )


def has_ended(memory: Memory) -> bool:
    return memory.outdated or memory.status == Status.SUPERSEDED


def _label(memory: Memory, time_zone: tzinfo, *, is_doubted: bool = False) -> str:
    day = memory.occurred_at.astimezone(time_zone).date().isoformat()
    if has_ended(memory):
        until = memory.valid_until and memory.valid_until.astimezone(time_zone).date().isoformat()
        return f"{day}, outdated since {until}" if until else f"{day}, outdated"
    return f"{day}, {IN_DOUBT}" if is_doubted or memory.doubted_by_id else day


def undated(item: Item) -> Item:
    """For a standing fact, whose date would cost as much as its words."""
    return item._replace(label=IN_DOUBT if item.label.endswith(IN_DOUBT) else "")


def for_its_day(item: Item, entry: Planned) -> Item:
    owed = "open" if entry.memory.by_agent else "to do"
    parts = [owed if entry.memory.sort == Sort.TASK else "", day_of(entry), undated(item).label]
    return item._replace(label=", ".join(filter(None, parts)))


def day_of(entry: Planned) -> str:
    if not (entry.start and entry.end):
        return ""
    last = entry.end - timedelta(hours=12)
    return (
        f"{entry.start:%a %Y-%m-%d}"
        if last.date() == entry.start.date()
        else f"{entry.start:%Y-%m-%d} to {last:%Y-%m-%d}"
    )


def _questions_before(excerpts: Sequence[Memory]) -> dict[int, ShownMemory]:
    """For each bare answer, such as "monzo", the excerpt that asked for it."""
    bare = {
        (one.session_id, one.position - 1): one.pk
        for one in excerpts
        if one.position and one.length <= LONGEST_BARE_ANSWER and not one.traits & Trait.BY_ASSISTANT
    }
    if not bare:
        return {}
    places = reduce(or_, (Q(session=session, position=position) for session, position in bare))
    before = for_display(Memory.objects.filter(places, UNEXPIRED, kind=Kind.EXCERPT, status=Status.ACTIVE))
    last = {(one.session_id, one.position): one for one in before.order_by("pk")}
    return {bare[place]: one for place, one in last.items() if one.traits & Trait.ENDS_IN_QUESTION}  # type: ignore[index]


def _with_question(item: Item, asking: ShownMemory) -> Item:
    question = cue_of(asking.text).of(asking.text)
    if not (asking.traits & Trait.BY_ASSISTANT or asking.speaker != item.subject.memory.speaker):
        return item
    said = f'(asked "{safe_for_prompt(question)}")'
    return item._replace(speaker=f"{item.speaker} {said}".strip(), companions=[Hit(asking, item.subject.score)])


def screened(items: Iterable[Item], agent: Agent) -> list[Item]:
    """As the agent's model may see them: without secrets, or sentences that may hold one."""
    return [_screened(item) if agent.mask_secrets and not item.is_safe else item for item in items]


def _screened(item: Item) -> Item:
    text, summary = safe_for_prompt(item.text), item.summary and safe_for_prompt(item.summary)
    if (text, summary) == (item.text, item.summary):
        return item
    # Its citations' positions no longer fit its text.
    return item._replace(text=text, summary=summary, verbatim=False, cited=())


def without_filler(item: Item) -> Item:
    """An excerpt's statements, without the greetings, exclamations and questions around them."""
    if not (item.verbatim and (kept := item.subject.memory.prompt_notes().statements)):
        return item
    return item._replace(text=" ".join(span.of(item.text) for span in kept), verbatim=False, cited=())


def vital_part(item: Item) -> Item:
    """Of an excerpt, a profile needs only the sentence that put it there."""
    span = next((span for span in sentences(item.text) if is_vital(span.of(item.text))), None)
    if not item.verbatim or item.subject.memory.pinned or span is None or span.of(item.text) == item.text:
        return item
    message, (start, _), _ = item.cited[0]
    words = span.of(item.text)
    return item._replace(
        text=words, identity=0, cited=[Cited(message, Span(start + span.start, start + span.end), words)]
    )


def from_procedure(procedure: Procedure) -> Item:
    record = f"worked {procedure.successes} of {procedure.runs} times, in {procedure.mean_duration_ms / 1000:.1f} s"
    return Item(
        f"{procedure.memory.text} ({record})", procedure.memory.occurred_at.date().isoformat(), subject=procedure
    )


def from_entry(entry: ScratchEntry) -> Item:
    return Item(f"{entry.key} = {json.dumps(entry.value, ensure_ascii=False)}")
