"""Forms and fields for the admin."""

from typing import Any

from django import forms
from django.forms.fields import InvalidJSONInput

from agents.base.validation import parse_json
from agents.errors import Invalid, RecalleryError
from agents.pages.wording import explain


class ShowsRefusal(forms.Form):
    """For `ScopedAdmin.save_after_commit`."""

    refusal: RecalleryError | None = None

    def full_clean(self) -> None:
        super().full_clean()
        if self.refusal and self.is_bound and not self.errors:
            field = next((name for name in self.refusal.fields if name in self.fields), None)
            self.add_error(field, explain(self.refusal))


class BoundedJSONField(forms.JSONField):
    """Django's own crashes on deep nesting and on a very long number, also when it shows the form again."""

    def to_python(self, value: Any) -> Any:
        if problem := self._problem(value):
            raise forms.ValidationError(problem)
        return super().to_python(value)

    def bound_data(self, data: Any, initial: Any) -> Any:
        return InvalidJSONInput(data) if self._problem(data) else super().bound_data(data, initial)

    def _problem(self, text: Any) -> str:
        try:
            if text and isinstance(text, str):
                parse_json(text)
        except Invalid as error:
            return str(error)
        except ValueError:
            return str(self.error_messages["invalid"])
        return ""
