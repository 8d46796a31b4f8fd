"""All that is held about one end user, for their page in the admin."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When, Window
from django.db.models.functions import RowNumber
from django.http import HttpRequest

from agents.access.actor import Actor
from agents.access.spaces import list_spaces
from agents.models import DEFAULT_AGENT, EndUser
from memory.admin.trail import address_in_transcript, explained, quotes_of, with_messages
from memory.context.agenda import read_agenda
from memory.context.profile import read_profile
from memory.models import LEARNED_KINDS, Collection, Decision, Memory, Message, Role, Session, Status, Verdict
from memory.store.reads import for_display, told_to

PER_PAGE, MESSAGES_SHOWN, MOST_TERMS, MOST_ON_AGENDA = 10, 4, 8, 10


@dataclass(frozen=True)
class UserOverview:
    """Use it in the tenant's scope. `q` in the address searches every part, and each part has pages of its own."""

    request: HttpRequest
    actor: Actor
    user: EndUser

    def context(self) -> dict[str, Any]:
        agents = self._agents()
        agent = self.request.GET.get("agent", "")
        agent = agent if agent in agents else agents[0]
        return {
            "query": " ".join(self._terms),
            "agents": agents,
            "agent": agent,
            "spaces": list_spaces(self.actor, user=self.user.external_id).prefetch_related(None).order_by("name"),
            "profile": self._profile(agent),
            "memories": self._memories(),
            "conversations": self._conversations(),
            "decisions": self._decisions(),
        }

    @property
    def _terms(self) -> list[str]:
        return self.request.GET.get("q", "")[:200].replace("\0", "").split()[:MOST_TERMS]

    def _has_terms(self, *fields: str) -> Q:
        in_any = ([Q(**{f"{field}__icontains": term}) for field in fields] for term in self._terms)
        return Q(*(Q(*ways, _connector=Q.OR) for ways in in_any))

    @property
    def _own(self) -> QuerySet[Collection]:
        return Collection.objects.filter(tenant_id=self.actor.tenant_id, user=self.user)

    def _page(self, rows: QuerySet, name: str) -> Page:
        page = Paginator(rows, PER_PAGE).get_page(self.request.GET.get(name))
        page.object_list = list(page.object_list)
        return page

    def _agents(self) -> list[str]:
        """Those that hold something of theirs, the fullest first."""
        names = self._own.exclude(agent=None).order_by("-size").values_list("agent__name", flat=True)
        return list(dict.fromkeys(names)) or [DEFAULT_AGENT]

    def _profile(self, agent: str) -> list[tuple[str, list[tuple[Memory, str]]]]:
        """As that agent is told it: titles, and under each its memories with their words."""
        user = self.user.external_id
        agenda = read_agenda(self.actor, user=user, agent=agent)
        planned = {"Coming up": agenda.upcoming[:MOST_ON_AGENDA], "Open tasks": agenda.tasks[:MOST_ON_AGENDA]}
        on_agenda = {entry.memory.pk for entries in planned.values() for entry in entries}
        parts = {
            section.title: [item.subject.memory for item in lines if item.subject.memory.pk not in on_agenda]
            for section, lines in read_profile(self.actor, user=user, agent=agent).sections.items()
        } | {title: [entry.memory for entry in entries] for title, entries in planned.items()}
        found = {
            title: [(memory, told_to(user, memory)) for memory in memories if self._is_sought(memory.text)]
            for title, memories in parts.items()
        }
        return [(title, lines) for title, lines in found.items() if lines]

    def _is_sought(self, text: str) -> bool:
        return all(term.casefold() in text.casefold() for term in self._terms)

    def _memories(self) -> Page:
        """A search also finds what else their prompts may be told: their spaces' memories, and the agents' own."""
        whose = Q(user=self.user)
        if self._terms:
            whose |= Q(space__in=self.actor.spaces_joined_by(self.user.external_id)) | Q(user=None, space=None)
        collections = list(
            Collection.objects.filter(whose, tenant_id=self.actor.tenant_id).values_list("pk", flat=True)
        )
        facts = Memory.objects.filter(self._has_terms("text"), collection__in=collections, kind__in=LEARNED_KINDS)
        current_first = Case(When(status=Status.ACTIVE, then=0), default=1)
        page = self._page(for_display(facts).order_by(current_first, "-stated_at", "-pk"), "memories")
        keys = [memory.pk for memory in page]
        standing = Decision.objects.filter(memory__in=keys, undone_at=None).exclude(verdict=Verdict.IGNORE)
        quotes = quotes_of(keys)
        latest = {one.memory_id: one for one in standing.order_by("pk").only("memory", "verdict")}
        for memory in page:
            memory.quotes, memory.latest = quotes[memory.pk], latest.get(memory.pk)
        return page

    def _conversations(self) -> Page:
        """Each with its first messages, or with those that a search finds."""
        said = Message.objects.filter(self._has_terms("content"), position__gte=F("session__forgotten_count"))
        sessions = Session.objects.filter(
            collection__in=self._own, incognito=False, message_count__gt=F("forgotten_count")
        ).select_related("collection__agent", "collection__space")
        if self._terms:
            sessions = sessions.filter(Exists(said.filter(session=OuterRef("pk"))) | self._has_terms("external_id"))
        page = self._page(sessions.order_by("-active_at", "-pk"), "conversations")
        said = said.filter(session__in=list(page)).exclude(content="")
        said = said if self._terms else said.exclude(role=Role.SYSTEM)
        numbered = said.annotate(place=Window(RowNumber(), partition_by="session", order_by="position"))
        shown = defaultdict(list)
        for message in numbered.filter(place__lte=MESSAGES_SHOWN).order_by("position"):
            shown[message.session_id].append((message, address_in_transcript(message)))
        for session in page:
            session.shown = shown[session.pk]
            session.length = session.message_count - session.forgotten_count - session.withdrawn_count
        return page

    def _decisions(self) -> Page:
        decisions = Decision.objects.filter(self._has_terms("text", "reason"), run__collection__in=self._own)
        page = self._page(with_messages(decisions).order_by("-pk"), "decisions")
        explained(page)
        return page
