"""Claude's conversations and its memory files."""

from typing import Any

from memory.conversations.drafts import NewMessage
from memory.transfer.formats import lists
from memory.transfer.formats.trees import OTHER_BRANCH, branch_to, leaves, newest
from memory.transfer.records import Owners, Reading, Records, Skip, Spoken, as_dict, as_list, label

MEMORY_KEYS = {"conversations_memory", "project_memories", "memory_files"}
ROLES = {"human": "user", "assistant": "assistant"}
PLACEHOLDER = "This block is not supported on your current device yet."


def read(conversation: dict[str, Any], where: str, reading: Reading) -> Records:
    messages = list(map(as_dict, as_list(conversation.get("chat_messages"))))
    if not messages:
        yield Skip(where, "The conversation has no messages.")
        return
    keys = [str(message.get("uuid") or number) for number, message in enumerate(messages)]
    session = label(conversation, "uuid") or f"claude-{keys[0]}"
    owners = _owners(label(as_dict(conversation.get("account")), "uuid"))
    at = reading.clock.read_if_possible(conversation.get("created_at"))
    times = {
        key: reading.clock.read_if_possible(message.get("created_at"))
        for key, message in zip(keys, messages, strict=True)
    }
    parents = {key: str(message.get("parent_message_uuid")) for key, message in zip(keys, messages, strict=True)}
    is_tree = all(message.get("parent_message_uuid") for message in messages[1:]) and parents.keys() & set(
        parents.values()
    )
    places = {
        key: place for place, key in enumerate(branch_to(newest(leaves(parents), times), parents) if is_tree else keys)
    }
    for number in sorted(range(len(keys)), key=lambda number: places.get(keys[number], len(keys))):
        message, place, text = messages[number], f"{where}, message {number + 1}", _text(messages[number])
        at = times[keys[number]] or at
        if keys[number] not in places:
            yield Skip(place, OTHER_BRANCH)
        elif (role := ROLES.get(str(message.get("sender")))) and text.strip():
            yield Spoken(place, session, NewMessage(role, text, label(message, "uuid"), at=at), owners)
        else:
            yield Skip(place, "It has no text." if role else "Its sender is unknown.")


def _text(message: dict[str, Any]) -> str:
    """The message's own `text` may hold reasoning, so it serves only where there are no blocks."""
    blocks = list(map(as_dict, as_list(message.get("content"))))
    parts = [block.get("text") for block in blocks if block.get("type") == "text"] if blocks else [message.get("text")]
    return "\n".join(part for part in parts if isinstance(part, str) and part).replace(PLACEHOLDER, "")


def read_memory(memory: dict[str, Any], where: str, reading: Reading) -> Records:
    documents = [(memory.get("conversations_memory"), None)]
    documents += [(text, None) for text in as_dict(memory.get("project_memories")).values()]
    documents += [
        (file.get("content"), file.get("updated_at")) for file in map(as_dict, as_list(memory.get("memory_files")))
    ]
    for number, (text, updated_at) in enumerate(documents, 1):
        if isinstance(text, str):
            owners, at = _owners(label(memory, "account_uuid")), reading.clock.read_if_possible(updated_at)
            yield from lists.read(
                text.split("\n"), f"{where}, document {number}, ", reading, is_prose=True, owners=owners, at=at
            )


def _owners(account: str | None) -> Owners:
    return {"userid": account} if account else {}
