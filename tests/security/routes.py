"""Every route in the URL configuration, and the methods that it answers."""

import inspect
from typing import NamedTuple

from django.urls import URLResolver, get_resolver, resolve

METHODS = {"GET", "POST", "PUT", "PATCH", "DELETE"}  # HEAD runs the code of GET, and OPTIONS none of ours


class Route(NamedTuple):
    method: str
    pattern: str


def walk(patterns=None, prefix=""):
    """Each whole pattern, written as the resolver reports it, with its view."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + str(entry.pattern).removeprefix("^") if prefix else str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from walk(entry.url_patterns, pattern)
        else:
            yield pattern, entry.callback


def methods_of(view):
    """A view that does not say may tell GET from POST inside."""
    if view_class := getattr(view, "view_class", None):
        handled = {name.upper() for name in view_class.http_method_names if hasattr(view_class, name)}
        return handled & METHODS or {"GET", "POST"}
    while inspect.isfunction(view):
        if required := inspect.getclosurevars(view).nonlocals.get("request_method_list"):  # of require_http_methods
            return set(required) & METHODS
        view = getattr(view, "__wrapped__", None)
    return {"GET", "POST"}


def all_routes(patterns=None):
    return {Route(method, pattern) for pattern, view in walk(patterns) for method in methods_of(view)}


def route_of(method, address):
    return Route(method, resolve(address.partition("?")[0]).route)
