from difflib import SequenceMatcher
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from agents.models import DEFAULT_AGENT, Permission
from agents.pages.visits import Visit
from agents.pages.wording import in_plain_words
from memory.pages import words
from memory.pages.changes import ShownChange, announced_change
from memory.store.reads import list_left_behind

register = template.Library()


@register.simple_tag(takes_context=True)
def page(context: Any, name: str, *args: Any, **query: Any) -> str:
    """The address of a page, for this visit."""
    return context["visit"].url(name, *args, **query)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.filter
def plainly(value: str, vocabulary: str = "") -> str:
    return getattr(words, vocabulary, {}).get(value, value.replace("_", " "))


register.filter(in_plain_words)


@register.filter
def assistant(name: str) -> str:
    return "Main assistant" if name == DEFAULT_AGENT else name


@register.filter
def member(known_as: str | None) -> str:
    return known_as if known_as and words.is_a_name(known_as) else "another member"


@register.filter
def own_work(sort: str) -> str:
    return words.OWN_WORK.get(sort, "The assistant’s decision")


@register.simple_tag(takes_context=True)
def change_in(context: Any, notice: Any) -> ShownChange | None:
    """The change that a notice announces, if it is the visitor's."""
    return announced_change(context["visit"], notice.extra_tags) if notice.extra_tags and "visit" in context else None


@register.simple_tag
def difference(old: str, new: str) -> SafeString:
    before, after = old.split(), new.split()
    parts = []
    for change, *bounds in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        gone, come = " ".join(before[bounds[0] : bounds[1]]), " ".join(after[bounds[2] : bounds[3]])
        parts += [("span", come)] if change == "equal" else [("del", gone), ("ins", come)]
    return format_html_join(" ", "<{0}>{1}</{0}>", (part for part in parts if part[1]))


@register.filter
def has_left_something_behind(visit: Visit) -> bool:
    with visit.actor.transaction():
        return Permission.READ in visit.actor.permissions and list_left_behind(visit.actor, user=visit.user).exists()
