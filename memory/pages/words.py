"""Our terms, for people who have not read the manual."""

KINDS = {"semantic": "Fact", "episodic": "Event", "procedural": "How-to", "excerpt": "Said in chat"}
STATUSES = {"active": "Current", "superseded": "Replaced", "archived": "Archived"}
VERDICTS = {
    "add": "Learned",
    "update": "Updated",
    "supersede": "Replaced",
    "repeat": "Heard again",
    "ignore": "Ignored",
}
TRIGGERS = {
    "session_end": "when a chat ended",
    "idle": "when a chat went quiet",
    "eviction": "during a long chat",
    "exchange": "during a chat",
    "manual": "on request",
    "write": "added directly",
    "edit": "edited directly",
    "tool": "by the assistant",
    "review": "on a second look",
    "nightly": "in the nightly tidy-up",
    "decay": "after fading",
    "feedback": "as feedback",
    "import": "from an import",
}
REASONS = {
    "profile": "it is always kept in mind",
    "meaning": "it is close in meaning",
    "keywords": "it shares words with your message",
    "exact_code": "it has the exact name or number",
    "answers_match": "it answered a similar question",
    "speaker": "you named its speaker",
    "in_period": "it is from the time you asked about",
    "on_agenda": "it is on your agenda",
    "total": "it counts toward the total",
    "tells_when": "it says when",
    "instruction": "it is a standing instruction",
    "currency": "it replaced something that fits",
    "graph": "it is connected to something that fits",
}
IMPORTS = {
    "queued": "Waiting",
    "running": "Importing",
    "retrying": "Trying again",
    "succeeded": "Done",
    "failed": "Stopped",
}
STORES = {
    "blanked_messages": "messages with words blanked",
    "shortened_memories": "memories that lost a part",
    "postings": "search terms",
    "sources": "links to messages",
    "usages": "links to replies",
    "decisions": "activity entries",
    "runs": "learning runs",
    "entities": "people and things",
    "mentions": "mentions of them",
    "relations": "connections",
    "links": "links between memories",
    "sessions": "chats",
    "end_users": "profile",
    "collections": "memory stores",
    "tombstones": "marks of earlier forgetting",
    "upload_parts": "pieces of a waiting upload, whose import stops",
}
