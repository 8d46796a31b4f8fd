"""Shapes that several routes share."""

from operator import attrgetter
from typing import Any

from rest_framework import serializers

from agents.access.actor import Actor
from agents.api.fields import Fraction, Input, Text, Time
from agents.models import Permission
from memory.models import Kind, Memory, Sort, Status
from memory.recall import Hit
from memory.store.filters import Filters
from memory.store.tombstones import FORGOTTEN


class SourceOutput(serializers.Serializer):
    session = serializers.CharField()
    message = serializers.CharField()


class MemoryOutput(serializers.Serializer):
    id = serializers.UUIDField()
    external_id = serializers.CharField(allow_null=True, help_text="The `id` it was created with.")
    user = serializers.CharField(allow_null=True)
    agent = serializers.CharField(allow_null=True)
    space = serializers.CharField(allow_null=True)
    author = serializers.CharField(allow_null=True, help_text="In a space: the member who put it there.")
    by_agent = serializers.BooleanField(help_text="The agent promised, decided or did it.")
    kind = serializers.ChoiceField(Kind.values)
    sort = serializers.ChoiceField(Sort.values, allow_blank=True, help_text="Empty if it has not been read.")
    status = serializers.ChoiceField([*Status.values, FORGOTTEN], help_text="`forgotten` answers a replayed write.")
    outdated = serializers.BooleanField()
    text = serializers.CharField()
    summary = serializers.CharField()
    speaker = serializers.CharField()
    category = serializers.CharField()
    tags = serializers.ListField(child=serializers.CharField())
    metadata = serializers.DictField()
    importance = serializers.FloatField()
    confidence = serializers.FloatField()
    pinned = serializers.BooleanField()
    explicit = serializers.BooleanField()
    access_count = serializers.IntegerField()
    last_accessed_at = serializers.DateTimeField(allow_null=True)
    occurred_at = serializers.DateTimeField()
    valid_from = serializers.DateTimeField()
    valid_until = serializers.DateTimeField(allow_null=True)
    expires_at = serializers.DateTimeField(allow_null=True)
    archived_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()
    updated_at = serializers.DateTimeField()
    sources = SourceOutput(many=True)

    def to_representation(self, instance: Memory) -> dict[str, Any]:
        return show_memory(instance)


RENAMED = {"id": "uuid", "sources": "cited"}
NAMES = list(MemoryOutput._declared_fields)
VALUES = attrgetter(*(RENAMED.get(name, name) for name in NAMES))


def show_memory(memory: Memory) -> dict[str, Any]:
    """The values are ready for JSON as they are. Going through the fields would add a tenth to a recall."""
    return dict(zip(NAMES, VALUES(memory), strict=True))


def show_if_readable(actor: Actor, memory: Memory) -> dict[str, Any]:
    """For the answer to a write, which must not let a key without the `read` scope read."""
    return show_memory(memory) if Permission.READ in actor.permissions else {"id": memory.uuid}


class TermOutput(serializers.Serializer):
    value = serializers.FloatField()
    weight = serializers.FloatField()


class HitExplanationOutput(serializers.Serializer):
    signals = serializers.DictField(child=TermOutput(), help_text="Their weighted sum decides `relevance`.")
    blend = serializers.DictField(child=TermOutput(), help_text="Their weighted sum is the score.")


class StepOutput(serializers.Serializer):
    origin = serializers.UUIDField(allow_null=True, help_text="Null for a step from the query itself.")
    relation = serializers.CharField()
    target = serializers.UUIDField()
    entity = serializers.CharField(allow_null=True)


class HitOutput(MemoryOutput):
    path = StepOutput(many=True, required=False, help_text="How the graph led here.")
    score = serializers.FloatField()
    reasons = serializers.ListField(child=serializers.CharField(), required=False, help_text="Why a context has it.")
    explain = HitExplanationOutput(required=False)


def show_hit(hit: Hit) -> dict[str, Any]:
    shown = show_memory(hit.memory) | {"score": hit.score}
    if hit.reasons:
        shown["reasons"] = hit.reasons
    if hit.path:
        shown["path"] = [step._asdict() for step in hit.path]
    return shown | {"explain": hit.explanation} if hit.explanation else shown


class ReceiptOutput(serializers.Serializer):
    receipt = serializers.DictField(child=serializers.IntegerField(), help_text="How much went, by store.")


class UsageOutput(serializers.Serializer):
    model = serializers.CharField(help_text="Empty if no model wrote it.")
    prompt_tokens = serializers.IntegerField(help_text="The provider's count, or else an estimate.")
    completion_tokens = serializers.IntegerField()


class IncognitoInput(Input):
    incognito = serializers.BooleanField(
        required=False, help_text="The session reads no long-term memory, writes none, and is deleted when it ends."
    )


class FilterInput(Input):
    category = Text(required=False)
    session = Text(required=False, help_text="Only what was said in this session.")
    since = Time(required=False, help_text="Occurred at or after.")
    until = Time(required=False, help_text="Occurred before.")
    min_importance = Fraction(required=False)
    pinned = serializers.BooleanField(required=False)
    as_of = Time(required=False, help_text="What was true then.")


def take_filters(fields: dict[str, Any]) -> Filters:
    """Removes the filters from a request's fields."""
    names = fields.keys() & Filters.__dataclass_fields__.keys() - {"now"}
    return Filters(**{name: fields.pop(name) for name in names})
