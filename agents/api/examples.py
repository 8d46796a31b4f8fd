"""An example of each request body, by its name in the OpenAPI schema."""

from typing import Any

ANA = {"user": "ana"}
SESSION = ANA | {"session": "monday"}
EXAMPLES: dict[str, dict[str, Any]] = {
    "MessagesInput": SESSION | {"messages": [{"role": "user", "content": "I am allergic to peanuts.", "id": "1"}]},
    "NewSessionInput": ANA | {"session": "private", "incognito": True},
    "RecallInput": ANA | {"query": "Which foods should I avoid?", "limit": 5},
    "ContextInput": SESSION | {"query": "Plan my trip", "max_tokens": 1_000},
    "QuestionInput": ANA | {"query": "What am I allergic to?"},
    "SettleInput": {"still_true": True},
    "ChatInput": SESSION | {"message": "What should I cook?", "id": "2"},
    "NewMemoryInput": ANA | {"text": "Keeps two beehives", "tags": ["hobbies"], "id": "bees"},
    "PutMemoryInput": ANA | {"id": "bicycle", "text": "Rides a steel tourer"},
    "PatchedMemoryFields": {"text": "Keeps three beehives", "pinned": True},
    "ValueInput": SESSION | {"key": "seat", "value": {"row": 14}, "ttl_seconds": 600},
    "ExecuteInput": SESSION | {"name": "recall_memories", "arguments": {"query": "allergies"}},
    "EpisodeInput": ANA | {"request": "Book a table", "action": "Phoned", "outcome": "It was full", "success": False},
    "ToolRunInput": {"user": None, "task_type": "book_table", "tools": ["phone"], "success": True, "duration_ms": 900},
    "RunInput": SESSION | {"dry_run": True},
    "PatchedTitleInput": ANA | {"title": "Dinner ideas"},
    "EndInput": SESSION | {"wait": True},
    "WaitInput": {"wait": True},
    "ForgetInput": ANA | {"query": "beehives", "dry_run": True},
    "NewSpaceInput": {"name": "book-club", "members": ["ana", "ben"]},
    "PatchedMembersInput": {"add": ["cleo"]},
    "PortalInput": ANA | {"expires_in": 600},
    "NewUserInput": {"id": "ana", "time_zone": "Europe/Lisbon"},
    "PatchedUserSettings": {"learning_paused": True},
    "OwnerInput": {"user": "newcomer"},
    "EraseInput": {"user": "someone-who-left"},
    "TenantInput": {"tenant": "your-tenant"},
    "AgentInput": {"name": "coach", "system_prompt": "You are a running coach.", "buffer": "summary"},
    "PatchedAgentInput": {"context_window": 8_192},
    "KeyInput": ANA | {"name": "Her editor", "scopes": ["read", "write"]},
    "WebhookInput": {"url": "https://app.example/hooks", "events": ["memory.added"], "enabled": False},
    "PatchedWebhookInput": {"enabled": False},
}


def add_examples(result: dict[str, Any], **others: Any) -> dict[str, Any]:
    for name, example in EXAMPLES.items():
        result["components"]["schemas"][name]["examples"] = [example]
    return result
