"""The admin's pages for spaces: their members, what they hold, and erasing one."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from agents.access.actor import Actor
from agents.access.spaces import MOST_MEMBERS, change_members, check_name, create_space
from agents.admin.site import actor_over
from agents.base.validation import check_id
from agents.errors import Invalid
from agents.models import ApiKey, EndUser, Membership, Space, SpaceMember
from agents.pages.stale_forms import KeepsNewerValues
from memory.admin.links import counted, link_to
from memory.admin.receipts import ErasingAdmin
from memory.forgetting import Forgotten, erase_space
from memory.models import LEARNED_KINDS, ConsolidationRun, Memory, Session


class SpaceForm(KeepsNewerValues, forms.ModelForm):
    name = forms.CharField(
        widget=forms.TextInput({"class": "vTextField"}), help_text="Such as a team, a company or acme/shop."
    )
    people = forms.CharField(
        label="Members",
        required=False,
        widget=forms.Textarea({"rows": 6, "class": "vLargeTextField"}),
        help_text="One on each line: an end user's id, or the name that someone signs in with. "
        "Members read all that is learned here. What a leaver has put here stays.",
    )
    admit_new = forms.BooleanField(label="Create the end users that do not exist yet", required=False)

    def __init__(self, *args: Any, instance: Space | None = None, **kwargs: Any) -> None:
        if instance:
            ids = instance.members.order_by("pk").values_list("user__external_id", flat=True)
            kwargs["initial"] = {"people": "\n".join(ids)}
        super().__init__(*args, instance=instance, **kwargs)
        self.members: list[str] = []

    def clean_name(self) -> str:
        try:
            return check_name(self.cleaned_data["name"])
        except Invalid as error:
            raise forms.ValidationError(error.fields["name"]) from error

    def clean(self) -> None:
        super().clean()
        tenant = self.instance.tenant if self.instance.pk else self.cleaned_data.get("tenant")
        if tenant and "people" in self.cleaned_data:
            try:
                self.members = self._ids_in(tenant.pk, self.cleaned_data["people"])
            except Invalid as error:
                self.add_error("people", error.fields["people"])

    def _ids_in(self, tenant_id: int, lines: str) -> list[str]:
        """An unknown id is refused unless it is asked for: a typing mistake would admit whoever gets it later."""
        typed = [check_id(line.strip(), "people") for line in lines.splitlines() if line.strip()]
        if len(set(typed)) > MOST_MEMBERS:
            raise Invalid(f"Over the limit of {MOST_MEMBERS:,} members.", field="people")
        accounts = Membership.objects.filter(tenant=tenant_id, account__username__in=typed)
        known = {name: f"account:{key}" for name, key in accounts.values_list("account__username", "account")}
        users = EndUser.objects.filter(tenant=tenant_id, external_id__in=typed)
        known |= {user.external_id: user.external_id for user in users}
        if (unknown := [name for name in typed if name not in known]) and not self.cleaned_data.get("admit_new"):
            advice = "Correct that, or tick the box below."
            raise Invalid(f"Nobody is known as {', '.join(unknown[:10])}. {advice}", field="people")
        return [known.get(name, name) for name in typed]


def _count(rows: QuerySet, space: str) -> Subquery:
    counts = rows.filter(**{space: OuterRef("pk")}).values(space).annotate(count=Count("pk"))
    return Subquery(counts.values("count"))


@admin.register(Space)
class SpaceAdmin(ErasingAdmin):
    may, fixed_fields, form = ["add", "change", "delete"], ["tenant", "name"], SpaceForm
    list_display = ["name", "tenant", "member_count", "fact_count", "created_at"]
    list_filter = ["tenant"]
    list_select_related = ["tenant"]
    search_fields, ordering = ["name"], ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        facts = Memory.objects.filter(kind__in=LEARNED_KINDS)
        counts = {"size": _count(SpaceMember.objects.all(), "space"), "facts": _count(facts, "collection__space")}
        return super().get_queryset(request).annotate(**counts)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        if obj:
            form.base_fields.pop("name", None)  # Django keeps a declared field even when it is read-only
        return form

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["tenant", "name", *(["holds", "their_pages"] if obj else []), "people", "admit_new", "shown"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*super().get_readonly_fields(request, obj), "holds", "their_pages"]

    @admin.display(description="members", ordering="size")
    def member_count(self, space: Any) -> int:
        return space.size or 0

    @admin.display(description="memories", ordering="facts")
    def fact_count(self, space: Any) -> int:
        return space.facts or 0

    def holds(self, space: Any) -> str:
        here = {"collection__space": space}
        lists = [
            ("memory_memory", counted(space.facts or 0, "memory", "memories"), f"&kind__in={','.join(LEARNED_KINDS)}"),
            ("memory_session", counted(Session.objects.filter(**here, incognito=False).count(), "conversation"), ""),
            ("memory_consolidationrun", counted(ConsolidationRun.objects.filter(**here).count(), "run"), ""),
            ("agents_apikey", counted(ApiKey.objects.filter(space=space).count(), "key"), ""),
        ]
        links = ((reverse(f"admin:{page}_changelist"), space.pk, more, words) for page, words, more in lists)
        return format_html_join(" · ", '<a href="{}?space={}{}">{}</a>', links)

    @admin.display(description="Members' pages")
    def their_pages(self, space: Space) -> str:
        members = space.members.select_related("user__account").order_by("pk")
        links = format_html_join(", ", "{}", ((link_to(one.user, one.user.known_as),) for one in members))
        return format_html("{}", links or "It has no members yet.")

    def save_model(self, request: HttpRequest, obj: Space, form: Any, change: bool) -> None:
        actor = actor_over(request, obj)
        if not change:
            obj.pk = create_space(actor, name=obj.name, members=form.members).pk
        elif "people" in form.edits:
            change_members(actor, obj.name, members=form.members)

    def preview(self, actor: Actor, row: Any) -> list[str]:
        return [
            counted(row.facts or 0, "memory", "memories"),
            counted(Session.objects.filter(collection__space=row).count(), "conversation"),
            f"{counted(ApiKey.objects.filter(space=row).count(), 'key')} bound to it",
            "Its members stay, and so do their own memories.",
        ]

    def erase(self, actor: Actor, row: Space, reference: str) -> Forgotten:
        return erase_space(actor, row.name, reference=reference)
