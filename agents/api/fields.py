"""Serializers check shape only. What a value may be is the core's business."""

import math
from collections.abc import Mapping
from copy import copy
from datetime import datetime
from typing import Any

from django.conf import settings
from rest_framework import serializers
from rest_framework.fields import empty

from agents.api.errors import MOST_FIELDS
from agents.base.validation import check_limit, check_time

LONGEST_LIST = 1_000


class Input(serializers.Serializer):
    """Refuses unknown fields, because an ignored filter widens a search or a deletion."""

    def get_fields(self) -> dict[str, Any]:
        if isinstance(self, serializers.ModelSerializer):
            return super().get_fields()
        given = getattr(self, "initial_data", None)
        # DRF builds every field anew for each request. These keep no state, so a shallow copy will do.
        return {
            name: copy(field)
            for name, field in self._declared_fields.items()
            if type(given) is not dict or name in given or field.required or field.default is not empty
        }

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            if unknown := [name for name in data if name not in self.fields or self.fields[name].read_only]:
                known = [name for name, field in type(self)(context=self.context).fields.items() if not field.read_only]
                hint = f"Unknown field. Known: {', '.join(known) or 'none'}."
                raise serializers.ValidationError({name: [hint] for name in unknown[:MOST_FIELDS]})
            self._check_lengths(data)
        return super().to_internal_value(data)

    def _check_lengths(self, data: Mapping[str, Any]) -> None:
        """DRF reads every item of a list before it counts them, and a body has room for millions."""
        for name, value in data.items():
            if isinstance(value, list) and isinstance(field := self.fields[name], serializers.ListField):
                limit = field.max_length or max(LONGEST_LIST, settings.MAX_MESSAGES)
                if len(value) > limit:
                    raise serializers.ValidationError({name: [f"Over the limit of {limit:,} items."]})


class Text(serializers.CharField):
    """A string exactly as it was sent."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, **kwargs)
        self.validators = []


class Time(serializers.DateTimeField):
    """ISO 8601. Keeps the caller's offset, which says what day it was for them; with none it is UTC."""

    def enforce_timezone(self, value: datetime) -> datetime:
        return check_time(value, self.field_name or "time")


class Choice(serializers.ChoiceField):
    def __init__(self, choices: Any, **kwargs: Any) -> None:
        super().__init__(choices, error_messages={"invalid_choice": f"Must be one of: {', '.join(choices)}."}, **kwargs)


class Fraction(serializers.FloatField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=1, **kwargs)

    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if isinstance(data, bool) or math.isnan(value):
            self.fail("invalid")
        return value


class PageQuery(Input):
    limit = serializers.IntegerField(default=50)
    cursor = Text(required=False, help_text="Taken from the previous page's `next`.")

    def validate_limit(self, limit: int) -> int:
        return check_limit(limit)


class UserInput(Input):
    user = Text(required=False, help_text="Your id for the person. Required unless the key is bound to one.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "user" not in attrs:
            attrs["user"] = self.context["actor"].user
            if attrs["user"] is None:
                raise serializers.ValidationError({"user": ["This field is required."]})
        return attrs


class SpaceInput(Input):
    """`View.actor` carries these to the core, so they are checked here and then dropped."""

    space = Text(required=False, allow_null=True, help_text="The space to act in. Default: the key's, or none.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in super().validate(attrs).items() if name not in ("space", "spaces")}


class SpacesInput(SpaceInput):
    spaces = serializers.ListField(
        child=Text(allow_null=True, allow_blank=True),
        required=False,
        help_text="Read only these. `null`, or in a URL an empty value, stands for the user's own memory.",
    )


class OwnerInput(SpaceInput, UserInput):
    agent = Text(required=False, help_text="Defaults to the key's agent, or `default`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {"agent": self.context["actor"].default_agent} | super().validate(attrs)
