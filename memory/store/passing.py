"""Tells the passing memories, which decay may archive and delete, from the standing ones, which it may not."""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Coalesce, Now
from django.db.models.lookups import GreaterThan, GreaterThanOrEqual

from memory.models import Decision, Kind, Memory, Sort, Status, Trigger, Verdict
from memory.text.traits import Trait

FULL = Coalesce("full_importance", "importance")  # before any fading
STANDING_FROM = 0.5
LEARNED_STANDING_FROM = 0.45  # what earlier releases gave to any fact that is not about the speaker
DIRECT = [Trigger.WRITE, Trigger.IMPORT, Trigger.TOOL, Trigger.EDIT]

# PostgreSQL's regular expressions, in which \m and \M are the edges of a word.
LIFE_EVENT = (
    r"\m(born|birth|adopted|married|engaged|divorced|widowed|died|passed away|diagnosed|graduated|retired|emigrated"
    r"|heart attack|a stroke|transplant|surgery|became an? (\w+ )?citizen"
    r"|(moved|relocated) to|(bought|got) an? (\w+ )?(house|flat|apartment|car|dog|puppy|cat|kitten))\M"
)
YEAR = r"\m(19|20)\d\d\M"


def is_passing() -> Q:
    """An episode, or something of little importance, unless there is a sign that it lasts."""
    slight = Q(kind=Kind.EPISODIC) | ~_weighs(STANDING_FROM)
    learned = Q(position__isnull=False) & ~Q(kind=Kind.EXCERPT)
    lasts = (
        _has(Trait.VITAL | Trait.INSTRUCTION)
        | has_history()
        | Q(sort__in=[Sort.AMOUNT, Sort.TASK])  # a total needs every one, and a task is open until it is closed
        | Q(occurred_at__gt=Now())
        | (learned & (_reads_as_standing() | _was_written_directly_since()))
    )
    return slight & ~lasts


def has_history() -> Q:
    """It replaced another. Without "moved to Graz", the user who lived in Porto would have no home."""
    return Q(Exists(Memory.objects.filter(replaced_by=OuterRef("pk"), status=Status.SUPERSEDED)))


def _reads_as_standing() -> Q:
    """Extractors call much an episode or passing that stays true: "I grew up in Cork", "Odile leads the team"."""
    fact = ~Q(kind=Kind.EPISODIC) & _weighs(LEARNED_STANDING_FROM)
    told_long_after = Q(occurred_at__lt=F("stated_at") - timedelta(days=365))
    undated_and_personal = _has(Trait.PERSONAL) & ~Q(text__regex=YEAR)
    return fact | (_weighs(STANDING_FROM) & (told_long_after | undated_and_personal | Q(text__iregex=LIFE_EVENT)))


def _was_written_directly_since() -> Q:
    """A direct write that repeats a learned memory, or rewords it, has no row of its own."""
    direct = Decision.objects.filter(memory=OuterRef("pk"), run__trigger__in=DIRECT, undone_at=None)
    return Q(Exists(direct.filter(Q(verdict=Verdict.REPEAT) | Q(before__fields__has_key="text"))))


def _weighs(least: float) -> Q:
    return Q(GreaterThanOrEqual(FULL, least))


def _has(traits: Trait) -> Q:
    return Q(GreaterThan(F("traits").bitand(int(traits)), 0))
