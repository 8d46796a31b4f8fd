"""Rewrites a fact that stays, so that neither it nor its history holds words that were forgotten."""

from collections.abc import Collection as Ids
from typing import Any

from memory.consolidation import changes
from memory.consolidation.safeguards import same_wording
from memory.forgetting.receipts import Shortened
from memory.models import Collection, Decision, Memory, Source, Status
from memory.store import index
from memory.store.graph import store as graph
from memory.store.graph.extraction import read_graph
from memory.store.reads import for_display
from memory.store.vectors import Vectors
from memory.text.echoes import Closeness, Echoes
from memory.text.parts import Part


def cut_down(fact: Memory, going: Ids[Part], rest: str) -> Shortened:
    """Takes some of its sentences, clauses or items out of a fact."""
    lost = Echoes()
    for part in going:
        lost.add_part(part.span.of(fact.text), part.span.of(fact.text), None)
    tags = [tag for tag in fact.tags if not lost.spans_in(tag, Closeness.ANSWER)]
    fields = {"tags": tags, "metadata": lost.blank_json(fact.metadata, Closeness.ANSWER)}
    return Shortened(reword(fact, rest, **fields), [part.text for part in sorted(going)])


def reword(fact: Memory, text: str, **fields: Any) -> Memory:
    """Returns the memory that now says it. That is another one, if the rest was already known by itself."""
    collection = Collection.objects.get(pk=fact.collection_id)
    memory, preview = Memory.objects.get(pk=fact.pk), Memory.objects.get(pk=fact.pk)
    changes.set_fields(preview, {"text": text, **fields})
    if memory.status == Status.ACTIVE and (twin := same_wording(collection, preview)):
        Source.objects.filter(memory=memory).update(memory=twin)
        Memory.objects.filter(replaced_by=memory).update(replaced_by=twin)
        Memory.objects.filter(pk=twin.pk).update(pinned=twin.pinned or memory.pinned)
        entities = graph.entities_of([memory])
        index.remove(collection, Memory.objects.filter(pk=memory.pk))
        graph.prune(entities)
        memory = twin
    else:
        changes.rewrite(collection, memory, {"text": text, **fields}, Vectors(), read_graph(text, memory.speaker))
        _rewrite_history(memory)
    return for_display(Memory.objects.filter(pk=memory.pk)).get()


def _rewrite_history(memory: Memory) -> None:
    """Or an undo would bring the old words back."""
    decisions = list(Decision.objects.filter(memory=memory))
    for decision in decisions:
        decision.text = memory.text
        for name in ("text", "summary", "tags", "metadata"):
            decision.before.get("fields", {}).pop(name, None)
    Decision.objects.bulk_update(decisions, ["text", "before"])
