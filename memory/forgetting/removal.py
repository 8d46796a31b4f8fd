"""Decides what goes, and takes it out of every store in one transaction."""

from collections import defaultdict
from collections.abc import Collection as Ids
from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from agents.actor import Actor
from agents.errors import NotFound
from agents.models import Scope
from agents.validation import check_id
from memory import excerpts, index, tombstones
from memory.blanking import blank
from memory.forgetting.described import Description, Match, find_matches, read_description
from memory.forgetting.receipts import BLANKED, Blanked, Forgotten
from memory.forgetting.traces import Spans, Traces, clear_log, clear_model_text, clear_notes, learned_from, trace
from memory.graph import store as graph
from memory.models import (
    Collection,
    Decision,
    Kind,
    Memory,
    Message,
    ScratchEntry,
    Session,
    Source,
    Verdict,
)
from memory.owners import collections_of, lock_collection
from memory.reads import access_memory, for_display, memories_by_id, older_versions
from memory.text.echoes import BLANK, Echoes
from memory.text.sentences import Span
from memory.transfer.uploads import cancel_uploads
from memory.vectors import fill_missing


def forget_memory(actor: Actor, memory_id: str | UUID) -> Forgotten:
    actor.require(Scope.ERASE)
    memory = access_memory(actor, memory_id)
    forgotten = forget(actor, user=memory.user, ids=[memory_id])  # type: ignore[attr-defined]
    if not forgotten.memories:
        raise NotFound("No such memory.")
    return forgotten


def forget(
    actor: Actor,
    *,
    user: str | None,
    agent: str | None = None,
    ids: Sequence[str | UUID] = (),
    session: str | None = None,
    message: str | None = None,
    query: str | None = None,
    dry_run: bool = False,
    copies: bool = True,
) -> Forgotten:
    """Forget these memories, a session, one `message` of it, or what clearly fits the query.

    It spans every agent unless one is named. Without `copies`, other tellings of the memories in `ids` stay.

    With both a query and ids, the ids choose among the query's matches, clear or not.
    """
    actor.require(Scope.ERASE)
    actor.check_user(user)
    actor.check_agent(actor.agent if agent is None else agent)
    description = None if query is None else read_description(query)
    forgotten = Forgotten()
    with transaction.atomic(), actor.scope():
        collections = _reach(actor, user, agent)
        for collection_id in collections:
            lock_collection(collection_id)
        if description:
            _forget_described(collections, description, {str(key) for key in ids}, forgotten)
        elif session is None:
            chosen = memories_by_id(actor, ids).filter(collection__in=collections)
            if copies:
                _forget_everywhere(collections, chosen, {}, Echoes(), forgotten)
            else:
                _forget_only(collections, chosen, forgotten)
        else:
            sessions = Session.objects.filter(collection__in=collections, external_id=check_id(session, "session"))
            if message is None:
                _forget_sessions(collections, sessions, forgotten)
            else:
                messages = Message.objects.filter(session__in=sessions, external_id=check_id(message, "message"))
                _forget_messages(collections, messages.exclude(content__in=["", BLANK]), forgotten)
        if forgotten.counts.total() or description:
            forgotten.counts.update(cancel_uploads(collections))  # a file may hold what nothing stored does yet
        if forgotten.counts.total():
            Collection.objects.filter(pk__in=collections).update(forgot_at=timezone.now())
        if dry_run:
            transaction.set_rollback(True)
    if forgotten.counts[BLANKED] and not dry_run:
        for collection_id in collections:
            sum(fill_missing(collection_id, actor.tenant_id))
    return forgotten


def preview_matches(actor: Actor, *, user: str, query: str) -> list[Match]:
    """What a query could mean, each with the older versions that would go with it."""
    actor.require(Scope.READ)
    description = read_description(query)
    with actor.scope():
        matches = find_matches(_reach(actor, user, None), description)
        for match in matches:
            match.older = _load(older_versions({memory.pk for memory in (match.memory, *match.twins)}))
    listed_under_another = {older.pk for match in matches if match.is_clear for older in match.older}
    return [match for match in matches if match.memory.pk not in listed_under_another]


def _reach(actor: Actor, user: str | None, agent: str | None) -> list[int]:
    found = collections_of(actor, user, actor.agent if agent is None else agent)
    return list(found.order_by("pk").values_list("pk", flat=True))


def _forget_described(collections: Ids[int], description: Description, ids: set[str], forgotten: Forgotten) -> None:
    matches = find_matches(collections, description)

    older = older_versions({match.memory.pk for match in matches if str(match.memory.uuid) in ids})

    def is_chosen(match: Match) -> bool:
        return str(match.memory.uuid) in ids or match.memory.pk in older if ids else match.is_clear

    takes_all = all(is_chosen(match) for match in matches if match.is_clear and not match.is_aside)
    going = [match for match in matches if is_chosen(match) or (takes_all and match.is_clear)]
    said: Spans = defaultdict(list)
    for message_id, span in (place for match in going for place in match.spans):
        said[message_id].append(span)
    memories = [memory for match in going for memory in (match.memory, *match.twins)]
    whole = {memory.pk for match in going if not match.spans for memory in (match.memory, *match.twins)}
    facts = Memory.objects.filter(pk__in=whole | {memory.pk for memory in memories if memory.kind != Kind.EXCERPT})
    _forget_everywhere(collections, facts, said, Echoes(description.terms if takes_all else frozenset()), forgotten)
    forgotten.memories += [memory for memory in memories if memory.kind == Kind.EXCERPT and memory.pk not in whole]
    for collection in Collection.objects.filter(pk__in={memory.collection_id for memory in memories}):
        tombstones.for_description(collection, description.text)
    gone = {memory.pk for memory in forgotten.memories}
    forgotten.similar = [match.memory for match in matches if match.memory.pk not in gone]


def _forget_everywhere(
    collections: Ids[int], chosen: QuerySet[Memory], said: Spans, echoes: Echoes, forgotten: Forgotten
) -> None:
    wanted = _with_all_that_says_it(collections, chosen)
    if not (wanted or said or echoes.description):
        return
    cited = set(Source.objects.filter(memory__in=wanted).values_list("message", "start"))
    while True:
        doomed = _load(wanted)
        traces = trace(collections, doomed, said, echoes)
        if not (more := learned_from(traces, wanted, cited)):
            break
        wanted |= more | older_versions(more)
        cited |= set(Source.objects.filter(memory__in=wanted).values_list("message", "start"))
    _remove(collections, doomed, traces, forgotten)
    forgotten.counts.update(clear_log(collections, echoes))
    if forgotten.counts.total():
        for collection in Collection.objects.filter(pk__in=collections)[:1]:
            tombstones.for_identifiers(collection, echoes.identifiers)


def _forget_only(collections: Ids[int], chosen: QuerySet[Memory], forgotten: Forgotten) -> None:
    wanted = set(chosen.values_list("pk", flat=True))
    doomed = _load(wanted | older_versions(wanted))
    said: Spans = defaultdict(list)
    for source in Source.objects.filter(memory__in=doomed):
        said[source.message_id].append(Span(source.start, source.end))
    _remove((), doomed, trace(collections, doomed, said, Echoes(), everywhere=False), forgotten)


def _with_all_that_says_it(collections: Ids[int], chosen: QuerySet[Memory]) -> set[int]:
    """What was learned from an excerpt would say it again, as would an older version or another agent's copy."""
    learned = excerpts.sharing_words_with(chosen.filter(kind=Kind.EXCERPT)).exclude(kind=Kind.EXCERPT)
    wanted = {*chosen.values_list("pk", flat=True), *learned.values_list("pk", flat=True)}
    # Two records under the caller's own ids are two, whatever they say.
    unnamed = Memory.objects.filter(collection__in=collections, external_id=None).exclude(kind=Kind.EXCERPT)
    wordings = list(unnamed.filter(pk__in=wanted).values_list("fingerprint", flat=True))
    wanted.update(unnamed.filter(fingerprint__in=wordings).values_list("pk", flat=True))
    return wanted | older_versions(wanted)


def _forget_messages(collections: Ids[int], messages: QuerySet[Message], forgotten: Forgotten) -> None:
    said = {message.pk: [Span(0, len(message.content))] for message in messages}
    facts = Memory.objects.filter(pk__in=Source.objects.filter(message__in=messages).values("memory"))
    _forget_everywhere(collections, facts.exclude(kind=Kind.EXCERPT), said, Echoes(), forgotten)


def _forget_sessions(collections: Ids[int], sessions: QuerySet[Session], forgotten: Forgotten) -> None:
    """A memory goes if any of its wording came from the session. One that the session only repeated stays."""
    messages = Message.objects.filter(session__in=sessions)
    enriched = Decision.objects.filter(message__in=messages, verdict=Verdict.UPDATE).values_list("memory", flat=True)
    doomed = _load({*Memory.objects.filter(session__in=sessions).values_list("pk", flat=True), *enriched})
    held = messages.exclude(content="", tool_calls=[])
    if emptied := list(held.values_list("session__external_id", "external_id", "content")):
        forgotten.blanked += [Blanked(session, message, [content]) for session, message, content in emptied]
        forgotten.counts[BLANKED] += len(emptied)
    for session in sessions.select_related("collection"):
        # A lone "Thanks" would blank every other in later imports.
        tombstones.for_words(
            session.collection, held.filter(session=session).values_list("content", flat=True), least_terms=2
        )
    # The emptied messages keep their ids, so that a replayed request cannot bring them back.
    messages.update(content="", name="", recallable=False, tool_calls=[], tool_call_id="")
    for rows in (Source.objects.filter(message__in=messages), Decision.objects.filter(message__in=messages)):
        forgotten.counts.update(rows.delete()[1])
    _remove((), doomed, trace(collections, doomed, {}, Echoes(), everywhere=False), forgotten)
    forgotten.counts.update(ScratchEntry.objects.filter(session__in=sessions).delete()[1])
    forgotten.counts.update(clear_model_text(sessions, Q(session__in=sessions)))
    sessions.update(forgotten_count=F("message_count"), claimed_count=F("message_count"))
    forgotten.counts.update(sessions.filter(Q(message_count=0) | Q(incognito=True)).delete()[1])


def _load(ids: Ids[int]) -> list[Memory]:
    return list(for_display(Memory.objects.filter(pk__in=ids)).order_by("pk"))


def _remove(collections: Ids[int], doomed: list[Memory], traces: Traces, forgotten: Forgotten) -> None:
    forgotten.memories += doomed
    wanted = [memory.pk for memory in doomed]
    tombstones.for_memories(doomed)
    owners = Collection.objects.filter(pk__in={memory.collection_id for memory in doomed})
    touched = list(
        Message.objects.filter(pk__in=[*traces.spans, *traces.calls]).select_related("session").order_by("pk")
    )
    locked = {key: lock_collection(key) for key in sorted({message.session.collection_id for message in touched})}
    sessions = Session.objects.filter(pk__in={*traces.exposed, *(message.session_id for message in touched)})
    forgotten.counts.update(
        clear_model_text(sessions, Q(session__in=sessions) | Q(collection__in=owners, shown__overlap=wanted))
    )
    entities = graph.entities_of(doomed)
    for collection in owners:
        forgotten.counts.update(index.remove(collection, Memory.objects.filter(pk__in=wanted)))
        graph.take_back_tags(collection, {tag for memory in doomed for tag in memory.tags})
    forgotten.counts.update(graph.prune(entities))
    forgotten.notes += clear_notes(collections, traces)
    forgotten.counts[ScratchEntry._meta.label] += len(forgotten.notes)
    for message in touched:
        if owner := locked[message.session.collection_id]:
            owner.refresh_from_db()
            _blank(owner, message, traces.spans.get(message.pk, []), traces.calls.get(message.pk), forgotten)


def _blank(owner: Collection, message: Message, spans: list[Span], calls: list | None, forgotten: Forgotten) -> None:
    words = list(dict.fromkeys(span.of(message.content) for span in sorted(spans)))
    if calls is not None:
        words += [
            old["function"]["arguments"] for old, new in zip(message.tool_calls, calls, strict=True) if old != new
        ]
        Message.objects.filter(pk=message.pk).update(tool_calls=calls)
    tombstones.for_words(owner, words)
    forgotten.blanked.append(Blanked(message.session.external_id, message.external_id, words))
    forgotten.counts.update(blank(owner, message, spans))
    forgotten.counts[BLANKED] += 1
