"""A message on its way in: what the caller sent, and the checked row that is built from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from agents.base.validation import check_id, check_time, clean_text
from agents.errors import Invalid
from agents.providers.completions import ToolCall
from memory.conversations.tool_calls import change_arguments, clean_calls
from memory.models import Message, Role
from memory.text.secrets import mask_conversation, mask_secrets, mask_within


@dataclass(frozen=True)
class NewMessage:
    role: str
    content: str
    id: str | None = None
    name: str | None = None
    at: datetime | None = None
    recallable: bool = True
    off_record: bool = False
    listing: bool = False
    tool_calls: Sequence[ToolCall] = ()
    tool_call_id: str | None = None
    provider_fields: dict[str, Any] = field(default_factory=dict)
    stamp: dict[str, Any] | None = None  # fields for its excerpts, which what is learned from it inherits
    identified_by: "NewMessage | None" = None  # as it was sent, if its words were blanked on the way in
    place: int | None = None  # for an import: its place among the file's messages of that session


def draft_message(message: NewMessage, place: int) -> Message:
    """Validate a message and build its unsaved row. Errors name it by `place`, its position in the request."""
    field = f"messages.{place}"
    if message.role not in Role.values:
        raise Invalid(f"Must be one of: {', '.join(Role.values)}.", field=f"{field}.role")
    for name, role in (("tool_calls", Role.ASSISTANT), ("tool_call_id", Role.TOOL)):
        if getattr(message, name) and message.role != role:
            raise Invalid(f"Only a message with the role `{role}` has this.", field=f"{field}.{name}")
    content = clean_text(message.content, f"{field}.content", limit=settings.MAX_MESSAGE_CHARS, allow_blank=True)
    at = check_time(message.at, f"{field}.at") if message.at else None
    offset = at.utcoffset() if at else None
    draft = Message(
        external_id="" if message.id is None else check_id(message.id, f"{field}.id"),
        role=message.role,
        name=check_id(message.name, f"{field}.name") if message.name else "",
        content=content,
        at=at or timezone.now(),
        # UTC is how machines write time, and says nothing about where the speaker was.
        utc_offset=offset // timedelta(minutes=1) if offset else None,
        # A system message is the application's prompt, not something that was said.
        recallable=message.recallable and not message.off_record and message.role != Role.SYSTEM,
        off_record=message.off_record,
        listing=message.listing,
        provider_fields=message.provider_fields,
        tool_calls=clean_calls(message.tool_calls, f"{field}.tool_calls", mask=False),
        tool_call_id=check_id(message.tool_call_id, f"{field}.tool_call_id") if message.tool_call_id else "",
    )
    draft.stamp = message.stamp
    return draft


def mask_drafts(drafts: Sequence[Message], *, after: str) -> None:
    """Mask the secrets in unsaved rows. `after` is the message before the first, which may have asked for one."""
    spoken = [draft.content for draft in drafts if draft.role != Role.SYSTEM]
    masked = iter(mask_conversation(spoken, after=after))
    for draft in drafts:
        draft.content = mask_secrets(draft.content) if draft.role == Role.SYSTEM else next(masked)
        draft.tool_calls = change_arguments(draft.tool_calls, mask_within)
        draft.stamp = draft.stamp and draft.stamp | {"metadata": mask_within(draft.stamp["metadata"])}
