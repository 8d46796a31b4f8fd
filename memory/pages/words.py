"""Our terms, for people who have not read the manual."""

import re

KINDS = {"semantic": "Fact", "episodic": "Event", "procedural": "How-to", "excerpt": "Said in chat"}
STATUSES = {"active": "Current", "superseded": "No longer true", "archived": "Archived"}
VERDICTS = {
    "add": "Learned",
    "update": "Updated",
    "supersede": "Replaced",
    "repeat": "Heard again",
    "ignore": "Not kept",
}
TRIGGERS = {
    "session_end": "when a chat ended",
    "live": "during a chat",
    "again": "on reading your history again",
    "idle": "when a chat went quiet",
    "eviction": "during a long chat",
    "exchange": "during a chat",
    "manual": "on request",
    "write": "added directly",
    "edit": "by hand",
    "tool": "by the assistant",
    "review": "on a second look",
    "nightly": "in the nightly tidy-up",
    "decay": "after fading",
    "feedback": "as feedback",
    "import": "from an import",
}
# The parts of About you, in order: the agenda's, and the profile's by their names.
SECTIONS = {
    "upcoming": "Coming up",
    "tasks": "Still open",
    "identity": "Who you are",
    "home": "Home",
    "work": "Work",
    "health": "Health",
    "people": "Your people",
    "instructions": "How you like to be answered",
    "going_on": "Going on",
    "spaces": "Shared in your spaces",
    "other": "Also remembered",
}
OWN_WORK = {"task": "The assistant’s promise", "event": "Done by the assistant"}  # by sort; any other is a decision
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
    "model_outputs": "notes that a model wrote",
    "key_names": "names of keys",
    "tombstones": "marks of earlier forgetting",
    "upload_parts": "pieces of a waiting upload, whose import stops",
}


def is_a_name(known_as: str) -> bool:
    """An app may know its users by "ana", or by "account:7", "cus_8f31c2" or a UUID, which tell a reader nothing."""
    return not re.search(r"[:|]|\d{5}|^[\W\d]+$|^(?:user|cus|usr)[_-]\w*\d|(?:\d\D+){3}", known_as, re.I)
