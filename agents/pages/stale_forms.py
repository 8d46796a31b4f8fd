"""Keeps a form that has been open for a while from overwriting what was changed meanwhile."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.db.models import QuerySet

CHANGED = "This was changed while the form was open, and is now: “{}”. Save again to replace that."


class KeepsNewerValues(forms.Form):
    """A base for forms that edit a row. `shown` carries a digest of each value that the person was shown.

    A field that they left alone keeps its newer value. One that both changed is an error, until they save again.
    In the admin, list `shown` among the fields.
    """

    shown = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        is_new = isinstance(self, forms.BaseModelForm) and self.instance.pk is None
        self._current = {name: self.initial[name] for name in self.fields if name in self.initial and not is_new}
        self._left_alone: set[str] = set()
        self.fields["shown"].initial = _pack({name: _digest(value) for name, value in self._current.items()})

    def clean(self) -> None:
        super().clean()
        shown = dict(pair.partition(":")[::2] for pair in self.cleaned_data.pop("shown", "").split())
        for name in shown.keys() & self._current.keys() & self.cleaned_data.keys():
            current, entered = _digest(self._current[name]), _digest(self.cleaned_data[name])
            if entered == shown[name]:
                self.cleaned_data[name] = self._current[name]
                self._left_alone.add(name)
            elif current not in (shown[name], entered):
                self.add_error(name, forms.ValidationError(CHANGED.format(self._current[name]), code="changed"))
                shown[name] = current
                self.data = self.data.copy()  # type: ignore[attr-defined]
                self.data[self.add_prefix("shown")] = _pack(shown)

    @property
    def has_conflict(self) -> bool:
        return any(self.has_error(name, "changed") for name in self._current)

    @property
    def edits(self) -> dict[str, Any]:
        """The fields that the person changed, with their new values."""
        changed = self._current.keys() & set(self.changed_data) - self._left_alone
        return {name: self.cleaned_data[name] for name in changed}

    @property
    def replaced(self) -> dict[str, Any]:
        """The values that `edits` replace."""
        return {name: self._current[name] for name in self.edits}


class RowForm(KeepsNewerValues, forms.ModelForm):
    """For an admin that needs nothing more."""


def _pack(digests: dict[str, str]) -> str:
    return " ".join(f"{name}:{digest}" for name, digest in digests.items())


def _digest(value: Any) -> str:
    """Equal for a stored value and for what a browser sends back for it."""
    if isinstance(value, datetime):
        value = value.astimezone(UTC).replace(microsecond=0)
    elif isinstance(value, str):
        value = "\n".join(value.strip().splitlines())
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, list | QuerySet):
        value = [getattr(item, "pk", item) for item in value]
    value = getattr(value, "pk", value)
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
