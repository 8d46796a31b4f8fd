"""Builds the class that a setting names."""

from typing import Any

from django.utils.module_loading import import_string

from agents.errors import ProviderError


def build(setting: str, chosen: str, **built_in: type) -> Any:
    """An instance of the class that a setting names, by short name or by dotted path."""
    try:
        chosen_class = built_in.get(chosen) or import_string(chosen)
    except ImportError as error:
        message = f"{setting} must be {', '.join(built_in)} or the dotted path of a class."
        raise ProviderError(message, transient=False) from error
    return chosen_class()
