import hashlib
from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.contrib.auth.models import User

from agents.runtime import counters

PAUSE_MINUTES = 10
FROM_ONE_ADDRESS, FOR_ONE_NAME = 5, 50  # failures; the second is high, so that a stranger cannot lock someone out


def counter(*parts: str) -> str:
    return "attempts:" + hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()


def count_attempt(key: str) -> int:
    return counters.count(key, PAUSE_MINUTES * 60)


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        name = self.cleaned_data.get("username", "").casefold()
        address = self.request.META.get("REMOTE_ADDR", "") if self.request else ""
        # The counters are those of the present password, so a new one lifts the pause at every address.
        namesakes = User.objects.filter(username__iexact=self.cleaned_data.get("username", "")).order_by("pk")
        guessed = [name, *namesakes.values_list("password", flat=True)]
        limits = {counter(*guessed, address): FROM_ONE_ADDRESS, counter(*guessed): FOR_ONE_NAME}
        # Counted before the password is checked, so that guesses sent at once are counted too.
        if any(count_attempt(key) > limit for key, limit in limits.items()):
            raise forms.ValidationError(f"Too many attempts. Try again in {PAUSE_MINUTES} minutes.", code="throttled")
        cleaned = super().clean()
        if self.user_cache:
            counters.reset(list(limits))
        return cleaned


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        labels = {"email": "E-mail (optional)"}
        help_texts = {"username": "", "email": "Only for resetting your password."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        with_short_advice(self)


def with_short_advice(form: forms.BaseForm) -> forms.BaseForm:
    for name, field in form.fields.items():
        if "password" in name:
            field.help_text = "At least 8 characters, and not a common one." if name.endswith("1") else ""
    return form
