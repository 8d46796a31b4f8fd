"""Who is acting, and what they may reach."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace

from django.db.models import Q, QuerySet

from agents.base.validation import check_id
from agents.errors import Forbidden
from agents.models import DEFAULT_AGENT, Permission, SpaceMember
from agents.runtime.writers import after_other_writes, after_writes_in
from agents.scope import tenant_scope


@dataclass(frozen=True)
class Actor:
    tenant_id: int
    label: str  # for the audit log: "key rcl_ab12", "account 7", "shell"
    permissions: frozenset[str] = frozenset(Permission.values)  # the API calls these a key's scopes
    user: str | None = None  # when set, the only end user this actor may reach
    agent: str | None = None  # likewise
    key_id: int | None = None
    space: str | None = None  # where its writes go; None is the user's own memory
    spaces: frozenset[str | None] | None = None  # when set, the only ones that it reads
    is_bound_to_space: bool = False
    # A person on their own pages, so what it reads goes into no prompt. It is still the same actor.
    is_browsing: bool = field(default=False, compare=False)

    def bound_to(self, space: str | None) -> "Actor":
        """As the holder of a key that reaches this space and nothing else."""
        if space is None:
            return self
        return replace(self, space=space, spaces=frozenset([space]), is_bound_to_space=True)

    def within(self, space: str | None) -> "Actor":
        """Writing to this space. It still reads the user's own memory, but none of their other spaces."""
        if space is None:
            return self
        self.check_space(space)
        return replace(self, space=space, spaces=self.spaces or frozenset([None, space]))

    def reading(self, spaces: Iterable[str | None] | None) -> "Actor":
        """Reading only these spaces. None among them, or no space at all, stands for the user's own memory."""
        if spaces is None:
            return self
        wanted = frozenset(spaces) or frozenset([None])
        for space in wanted:
            self.check_space(space, "spaces")
        return replace(self, spaces=wanted)

    def transaction(self, *, fixed_plans: bool = False) -> AbstractContextManager[None]:
        """A transaction in which PostgreSQL shows only this actor's tenant."""
        return tenant_scope(self.tenant_id, fixed_plans=fixed_plans)

    @contextmanager
    def writing(self, user: str | None, *, spaces: Iterable[str] = (), fixed_plans: bool = False) -> Iterator[None]:
        """A transaction that is going to lock this user, and these spaces."""
        self.check_user(user)
        with (
            after_other_writes(self.tenant_id, user),
            after_writes_in(self.tenant_id, spaces),
            self.transaction(fixed_plans=fixed_plans),
        ):
            yield

    def require(self, *permissions: Permission) -> None:
        for permission in permissions:
            if permission not in self.permissions:
                raise Forbidden(f"This key lacks the {permission} scope.")

    def require_unbound(self) -> None:
        if self.user or self.agent or self.is_bound_to_space:
            raise Forbidden("A key that is bound to one user, agent or space cannot do this.")

    def require_all_spaces(self) -> None:
        if self.is_bound_to_space:
            raise Forbidden("This reaches beyond one space, so a key that is bound to one cannot do it.")

    def check_space(self, space: str | None, field: str = "space") -> None:
        if space is not None:
            check_id(space, field)
        if self.is_bound_to_space and space != self.space:
            raise Forbidden("This key is bound to another space.", field=field)

    def check_user(self, user: str | None) -> None:
        if user is not None:
            check_id(user, "user")
        if self.user not in (None, user):
            raise Forbidden("This key is bound to another user.", field="user")

    def check_agent(self, agent: str | None) -> None:
        if agent is not None:
            check_id(agent, "agent")
        if self.agent not in (None, agent):
            raise Forbidden("This key is bound to another agent.", field="agent")

    @property
    def default_agent(self) -> str:
        return self.agent or DEFAULT_AGENT

    def reach(self, collection: str = "collection", *, shared: bool = False) -> Q:
        """The filter for rows looked up by their own id, given the path from the row to its collection.

        `shared` adds what other members have put in the user's spaces, which the user may read but not change.
        """
        reach = Q(tenant_id=self.tenant_id) & self.in_its_spaces(f"{collection}__")
        if self.user:
            own = Q(**{f"{collection}__user__external_id": self.user})
            joined = Q(**{f"{collection}__space__in": self.spaces_joined_by(self.user)})
            reach &= (own & Q(**{f"{collection}__space": None})) | (joined if shared else own & joined)
        if self.agent:
            reach &= Q(**{f"{collection}__agent__name": self.agent}) | Q(**{f"{collection}__agent": None})
        return reach

    def in_its_spaces(self, path: str = "") -> Q:
        """The filter for collections that `spaces` allows."""
        if self.spaces is None:
            return Q()
        named = Q(**{f"{path}space__name__in": sorted(filter(None, self.spaces))})
        return named | Q(**{f"{path}space": None}) if None in self.spaces else named

    def spaces_joined_by(self, user: str) -> QuerySet:
        """Their ids, as a subquery."""
        return SpaceMember.objects.filter(tenant_id=self.tenant_id, user__external_id=user).values("space")
