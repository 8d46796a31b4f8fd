"""A client's request, as the core takes it."""

from dataclasses import dataclass, field
from typing import Any

from agents.models import Agent
from chat.proxy.references import StoredHistory
from chat.proxy.resuming import Headers


@dataclass(frozen=True)
class ClientRequest:
    """In the shape of chat completions, whichever protocol brought it."""

    user: str
    agent: Agent
    headers: Headers
    messages: Any
    instructions: str = ""  # a system prompt for this request alone
    earlier: StoredHistory | None = None  # what precedes `messages`, if the client named it in place of sending it
    may_be_named: bool = False  # a later request may do so, and then needs this one's system messages too
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def wants_structure(self) -> bool:
        """Prose will not do for its reply."""
        shape, choice = self.parameters.get("response_format"), self.parameters.get("tool_choice")
        return (isinstance(shape, dict) and shape.get("type") != "text") or choice not in (None, "auto", "none")
