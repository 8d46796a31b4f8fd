"""Who is acting, and what they may reach."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from django.db.models import Q

from agents.base.validation import check_id
from agents.errors import Forbidden
from agents.models import DEFAULT_AGENT, Permission
from agents.runtime.writers import after_other_writes
from agents.scope import tenant_scope


@dataclass(frozen=True)
class Actor:
    tenant_id: int
    label: str  # for the audit log: "key rcl_ab12", "account 7", "shell"
    permissions: frozenset[str] = frozenset(Permission.values)  # the API calls these a key's scopes
    user: str | None = None  # when set, the only end user this actor may reach
    agent: str | None = None  # likewise
    key_id: int | None = None

    def transaction(self, *, fixed_plans: bool = False) -> AbstractContextManager[None]:
        """A transaction in which PostgreSQL shows only this actor's tenant."""
        return tenant_scope(self.tenant_id, fixed_plans=fixed_plans)

    @contextmanager
    def writing(self, user: str | None, *, fixed_plans: bool = False) -> Iterator[None]:
        """A transaction that is going to lock this user."""
        self.check_user(user)
        with after_other_writes(self.tenant_id, user), self.transaction(fixed_plans=fixed_plans):
            yield

    def require(self, *permissions: Permission) -> None:
        for permission in permissions:
            if permission not in self.permissions:
                raise Forbidden(f"This key lacks the {permission} scope.")

    def require_unbound(self) -> None:
        if self.user or self.agent:
            raise Forbidden("A key that is bound to one user or agent cannot do this.")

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

    def reach(self, collection: str = "collection") -> Q:
        """The filter for rows looked up by their own id, given the path from the row to its collection."""
        reach = Q(tenant_id=self.tenant_id)
        if self.user:
            reach &= Q(**{f"{collection}__user__external_id": self.user})
        if self.agent:
            reach &= Q(**{f"{collection}__agent__name": self.agent}) | Q(**{f"{collection}__agent": None})
        return reach
