"""What the model is shown."""

from collections.abc import Sequence

from agents.models import Agent
from agents.providers.language import PromptMessage
from memory.consolidation.queue import BUFFER_MESSAGES, BUFFER_TOKENS
from memory.context import Context
from memory.models import Message, Role
from memory.sessions import messages_in
from memory.tokens import count_tokens


def history_before(message: Message) -> list[Message]:
    """The latest messages that fit, oldest first."""
    earlier = messages_in(message.session).filter(position__lt=message.position, role__in=[Role.USER, Role.ASSISTANT])
    history: list[Message] = []
    left = BUFFER_TOKENS
    # A reply made with no model only lists memories, which may have changed since.
    for said in earlier.exclude(role=Role.ASSISTANT, recallable=False).order_by("-position")[:BUFFER_MESSAGES]:
        left -= count_tokens(said.content)
        if left < 0:
            break
        history.insert(0, said)
    return history


def build_prompt(agent: Agent, context: Context, history: Sequence[Message], message: Message) -> list[PromptMessage]:
    today = f"Today is {message.local_time:%A, %Y-%m-%d}."
    system = "\n\n".join(filter(None, [agent.system_prompt, today, context.text]))
    turns = [{"role": said.role, "content": said.content} for said in (*history, message)]
    return [{"role": "system", "content": system}, *turns]
