"""Links from one of the admin's pages to another, and the words in them."""

from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html


def address_of(row: Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def link_to(row: Model | None, words: str = "") -> str:
    return format_html('<a href="{}">{}</a>', address_of(row), words or str(row)) if row else "-"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
