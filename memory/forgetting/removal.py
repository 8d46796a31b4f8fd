"""Takes what a plan names out of every store. The caller holds the locks, so that it all happens or none of it."""

from collections import defaultdict
from collections.abc import Collection as Ids

from django.db.models import Q

from memory.consolidation.undo import hand_back_replaced
from memory.forgetting.blanking import blank
from memory.forgetting.leads import take_back_lent_words
from memory.forgetting.logs import clear_log, clear_model_text, clear_notes, clear_titles
from memory.forgetting.plans import Plan
from memory.forgetting.receipts import BLANKED, SHORTENED, TITLES, Blanked, Forgotten
from memory.forgetting.rewording import cut_down
from memory.forgetting.traces import Traces, add_facts_resting_on, trace
from memory.models import Collection, Memory, Message, ScratchEntry, Session
from memory.store import index, tombstones
from memory.store.graph import store as graph
from memory.store.owners import lock_collections
from memory.text.echoes import Echoes


def remove_everywhere(collections: Ids[int], plan: Plan, forgotten: Forgotten, words: Ids[str] = ()) -> None:
    """With its other tellings and echoes, and with every sentence that has all of the `words`."""
    if not (plan.memories or plan.cuts or plan.said or words):
        return
    while add_facts_resting_on(traces := trace(collections, plan, Echoes(frozenset(words)), everywhere=True), plan):
        pass
    _leave_tombstones(plan, traces)
    _remove(collections, plan, traces, forgotten)
    forgotten.counts.update(clear_log(collections, traces.echoes))
    if forgotten.counts.total():
        for collection in Collection.objects.filter(pk__in=collections).order_by("-space")[:1]:
            tombstones.for_echoes(collection, traces.echoes)


def remove_only(collections: Ids[int], plan: Plan, forgotten: Forgotten, *, for_good: bool = True) -> None:
    """With the replies that repeated it, but not the user's other tellings. `for_good` keeps it out of imports."""
    if not (plan.memories or plan.said):
        return
    traces = trace(collections, plan, Echoes(), everywhere=False)
    if for_good:
        _leave_tombstones(plan, traces)
    _remove((), plan, traces, forgotten)


def _leave_tombstones(plan: Plan, traces: Traces) -> None:
    tombstones.for_memories([*plan.memories.values(), *plan.cuts])
    words: dict[int, list[str]] = defaultdict(list)
    for message in _touched(traces):
        words[message.session.collection_id] += _words_going(message, traces)
    for collection in Collection.objects.filter(pk__in=words):
        tombstones.for_words(collection, words[collection.pk])


def _touched(traces: Traces) -> list[Message]:
    return list(Message.objects.filter(pk__in=[*traces.spans, *traces.calls]).select_related("session").order_by("pk"))


def _words_going(message: Message, traces: Traces) -> list[str]:
    words = list(dict.fromkeys(span.of(message.content) for span in sorted(traces.spans.get(message.pk, []))))
    changed = zip(message.tool_calls, traces.calls.get(message.pk, message.tool_calls), strict=True)
    return words + [old["function"]["arguments"] for old, new in changed if old != new]


def _remove(collections: Ids[int], plan: Plan, traces: Traces, forgotten: Forgotten) -> None:
    doomed, touched = list(plan.memories.values()), _touched(traces)
    changed = [*doomed, *plan.cuts]
    owners = Collection.objects.filter(pk__in={memory.collection_id for memory in changed})
    peers = {key for owner in owners for key in owner.with_peers()}
    speaking = sorted({message.session.collection_id for message in touched})
    locked = lock_collections(speaking)
    sessions = Session.objects.filter(pk__in={*traces.exposed, *(message.session_id for message in touched)})
    saw_it = Q(session__in=sessions) | Q(collection__in=peers, shown__overlap=[memory.pk for memory in changed])
    forgotten.counts.update(clear_model_text(sessions, saw_it))

    forgotten.memories += [memory for memory in doomed if forgotten.shows(memory.collection_id)]
    if any(owner.space_id for owner in owners):
        hand_back_replaced(plan.memories, only_others=True)
    entities = graph.entities_of(doomed)
    for collection in owners:
        forgotten.counts.update(index.remove(collection, Memory.objects.filter(pk__in=plan.memories)))
        graph.take_back_tags(collection, {tag for memory in doomed for tag in memory.tags})
    forgotten.counts.update(graph.prune(entities))
    for fact, going in plan.cuts.items():
        forgotten.shortened += [cut_down(fact, going, plan.rest_of(fact))] * forgotten.shows(fact.collection_id)
        forgotten.counts[SHORTENED] += 1

    notes = clear_notes(collections, (), traces.echoes) + clear_notes(
        (), list(traces.exposed), traces.echoes.undescribed()
    )
    forgotten.notes += [note for note in notes if forgotten.shows(note.session.collection_id)]
    forgotten.counts[ScratchEntry._meta.label] += len(notes)
    forgotten.counts[TITLES] += clear_titles(collections, traces.exposed.keys(), traces.echoes)
    for owner in locked:
        owner.refresh_from_db()
        _blank(owner, [message for message in touched if message.session.collection_id == owner.pk], traces, forgotten)


def _blank(owner: Collection, messages: list[Message], traces: Traces, forgotten: Forgotten) -> None:
    going = {message: _words_going(message, traces) for message in messages}
    for message, words in going.items():
        if forgotten.shows(owner.pk):
            forgotten.blanked.append(Blanked(message.session.external_id, message.external_id, words))
        if message.pk in traces.calls:
            Message.objects.filter(pk=message.pk).update(tool_calls=traces.calls[message.pk])
    forgotten.counts.update(blank(owner, {message: traces.spans.get(message.pk, []) for message in messages}))
    forgotten.counts[BLANKED] += len(messages)
    for shortened in take_back_lent_words(owner, going):
        forgotten.shortened += [shortened] * forgotten.shows(owner.pk)
        forgotten.counts[SHORTENED] += 1
