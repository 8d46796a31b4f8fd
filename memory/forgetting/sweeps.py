"""Finds everything that has all the words of a description, whatever it says with them."""

from collections import defaultdict
from collections.abc import Collection as Ids

from django.db.models import Count

from memory.forgetting.descriptions import Description
from memory.forgetting.matches import with_label
from memory.forgetting.targets import Target
from memory.models import Kind, Memory, Posting, Source
from memory.text.sentences import Span, sentences
from memory.text.terms import terms


def all_with_words(collections: Ids[int], description: Description) -> list[Target]:
    """Whole facts, and the sentences of excerpts. Tracing then finds the words in messages that have no excerpt."""
    postings = Posting.objects.filter(collection__in=collections, term__in=description.terms)
    holding = postings.values("memory").annotate(shared=Count("pk")).filter(shared=len(description.terms))
    ids = list(holding.values_list("memory", flat=True))
    facts = {*Memory.objects.filter(pk__in=ids).exclude(kind=Kind.EXCERPT), *with_label(collections, description)}
    learned = defaultdict(list)
    for message_id, *span in Source.objects.filter(memory__in=facts).values_list("message", "start", "end"):
        learned[message_id].append(Span(*span))
    said = Source.objects.filter(memory__in=ids, memory__kind=Kind.EXCERPT).select_related("message").order_by("pk")
    return [Target(fact) for fact in facts] + [
        Target(message, span)
        for message in dict.fromkeys(source.message for source in said)
        for span in sentences(message.content)
        if description.terms <= set(terms(span.of(message.content)))
        and not any(map(span.overlaps, learned[message.pk]))
    ]
