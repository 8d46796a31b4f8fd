"""Takes what is forgotten out of scratchpads, titles, the audit log, and what models wrote after seeing it."""

from collections import Counter
from collections.abc import Collection as Ids

from django.db.models import F, JSONField, Q, QuerySet, Value
from django.db.models.expressions import CombinedExpression

from agents.access.keys import clear_key_names
from memory.buffers.copies import drop_copies
from memory.models import Collection, ConsolidationRun, Decision, Message, ScratchEntry, Session, Trigger, Verdict
from memory.store import tombstones
from memory.text.echoes import Closeness, Echoes


def clear_notes(collections: Ids[int], sessions: Ids[int], echoes: Echoes) -> list[ScratchEntry]:
    entries = ScratchEntry.objects.filter(Q(session__collection__in=collections) | Q(session__in=sessions))
    going = [
        entry
        for entry in entries.select_related("session")
        if echoes.is_in_json([entry.key, entry.value], Closeness.EXPOSED)
    ]
    ScratchEntry.objects.filter(pk__in=[entry.pk for entry in going]).delete()
    return going


def clear_titles(collections: Ids[int], sessions: Ids[int], echoes: Echoes) -> int:
    """Clear the titles that repeat it, and count them. In the `sessions` that had it in view, one value is enough."""
    titled = Session.objects.filter(Q(collection__in=collections) | Q(pk__in=sessions)).exclude(given_title="")
    going = [
        key
        for key, title in titled.values_list("pk", "given_title")
        if echoes.spans_in(title, Closeness.ANSWER if key in sessions else Closeness.EXPOSED)
    ]
    return Session.objects.filter(pk__in=going).update(given_title="")


def clear_log(collections: Ids[int], echoes: Echoes) -> Counter[str]:
    """Call it once the memories have gone: a decision that only has the text of one that stays, stays."""
    decisions = Decision.objects.filter(run__collection__in=collections)
    going = []
    for key, text, before, current in decisions.values_list("pk", "text", "before__fields", "memory__text").iterator():
        closeness = Closeness.ELSEWHERE if current is None else Closeness.OWN_WORDS
        earlier = [value for name, value in (before or {}).items() if name in ("text", "summary", "tags", "metadata")]
        quotes = text != current and echoes.may_be_in(text) and echoes.spans_in(text, closeness)
        if quotes or any(echoes.is_in_json(value, closeness) for value in earlier):
            going.append(key)
            revisions = [text] * bool(quotes) + [
                old for old in earlier if isinstance(old, str) and echoes.spans_in(old, closeness)
            ]
            tombstones.for_words(
                Collection.objects.get(pk=ConsolidationRun.objects.get(decisions=key).collection_id), revisions
            )
    comments = decisions.filter(run__trigger=Trigger.FEEDBACK).values_list("pk", "reason")
    going += [key for key, comment in comments if echoes.spans_in(comment, Closeness.ELSEWHERE)]
    users = Collection.objects.filter(pk__in=collections).values_list("user", flat=True)
    names = clear_key_names(users, lambda name: echoes.is_in_json(name, Closeness.EXPOSED))
    return Counter(Decision.objects.filter(pk__in=going).delete()[1]) + Counter(key_names=names)


def clear_model_text(sessions: QuerySet[Session], runs: Q) -> Counter[str]:
    """A model may have put the words anywhere in what it wrote after seeing them."""
    by_model = ConsolidationRun.objects.filter(runs).exclude(model="")
    counts = Counter(Decision.objects.filter(run__in=by_model, verdict=Verdict.IGNORE).delete()[1])
    Decision.objects.filter(run__in=by_model).update(
        reason="The model's reason was removed with words that it had seen."
    )
    counts["model_outputs"] = by_model.exclude(raw_output=[]).update(raw_output=[])
    # A signature is the model's thoughts, encrypted. Providers check only those of the turn in hand.
    signed = Message.objects.filter(session__in=sessions, provider_fields__has_key="tool_calls")
    signed.update(provider_fields=CombinedExpression(F("provider_fields"), "-", Value("tool_calls"), JSONField()))
    readers = by_model.filter(session__isnull=False).values("session")
    counts["summaries"] = drop_copies(Session.objects.filter(Q(pk__in=sessions) | Q(pk__in=readers)))
    return counts
