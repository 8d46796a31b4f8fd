"""Erasing from the admin, and the receipts that every erasure leaves."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from agents.access.actor import Actor
from agents.admin.actors import who
from agents.admin.site import ForgettingAdmin, ScopedAdmin, actor_over
from agents.errors import NotFound
from agents.models import ErasureReceipt
from memory.admin.links import address_of, counted
from memory.forgetting import Forgotten

FIRST = ("memories", "messages", "sessions")


class ErasingAdmin(ForgettingAdmin):
    """Its confirmation asks for the operator's reference, and leads to the receipt."""

    delete_confirmation_template = delete_selected_confirmation_template = "admin/erase.html"

    def erase(self, actor: Actor, row: Any, reference: str) -> Forgotten:
        raise NotImplementedError

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.after_commit(request, lambda: self._erase_all(request, [obj]))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        rows = list(queryset)
        self.after_commit(request, lambda: self._erase_all(request, rows))

    def _erase_all(self, request: HttpRequest, rows: Sequence[Any]) -> str:
        kept: list[UUID | None] = []
        for row in rows:
            with suppress(NotFound):  # someone else was quicker
                kept.append(self.erase(actor_over(request, row), row, request.POST.get("reference", "")).receipt_id)
        site: Any = self.admin_site
        with site.scope(request):
            receipts = list(ErasureReceipt.objects.filter(uuid__in=filter(None, kept)))
        if not receipts:
            raise NotFound("That had been erased already.")
        erased = counted(len(receipts), str(self.opts.verbose_name))
        if len(receipts) == 1:
            return format_html('Erased: {}. <a href="{}">Open the receipt</a>', erased, address_of(receipts[0]))
        every = reverse("admin:agents_erasurereceipt_changelist")
        return format_html('Erased: {}. <a href="{}">Open the receipts</a>', erased, every)


@admin.register(ErasureReceipt)
class ReceiptAdmin(ScopedAdmin):
    list_display = ["__str__", "reference", "created_at", "subject", "erased_by", "amount", "tenant"]
    list_filter = ["tenant", "subject"]
    list_select_related = ["tenant"]
    search_fields, search_help_text = ["reference", "uuid"], "By your reference, or by the receipt's number."
    date_hierarchy = "created_at"
    change_form_template = "admin/receipt.html"

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listed = super().get_changelist_instance(request)
        names: dict[tuple[str, int | None], str] = {}
        for receipt in listed.result_list:
            if (key := (receipt.actor, receipt.tenant_id)) not in names:
                names[key] = who(*key)
            receipt.by = names[key]
        return listed

    def erased_by(self, receipt: Any) -> str:
        return receipt.by

    @admin.display(description="what went")
    def amount(self, receipt: ErasureReceipt) -> str:
        memories, messages = (receipt.counts.get(store, 0) for store in ("memories", "messages"))
        return f"{counted(memories, 'memory', 'memories')}, {counted(messages, 'message')}"

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        receipt = context["original"]
        context["counts"] = sorted(receipt.counts.items(), key=lambda item: (item[0] not in FIRST, item[0]))
        context |= {"title": "Erasure receipt", "subtitle": None, "erased_by": who(receipt.actor, receipt.tenant_id)}
        return super().render_change_form(request, context, *args, **kwargs)
