"""A valid request on the victim's data for each route, and the status that each valid but wrong key gets.

A `$name` stands for an id from `seeding.py`. Where a wrong key gets a 2xx, it is answered from its own data.
"""

from dataclasses import dataclass, replace

from django.urls import is_valid_path

from tests.security.seeding import MARKER, TENANT_MARKER, TIME_ZONE, VICTIM

# By pattern, with the reason.
PUBLIC = {
    "^healthz/?$": "for load balancers; it says only whether the server can serve",
    "^readyz/?$": "likewise",
    "^metrics/?$": "takes a token of its own; tests/config/test_probes.py tries keys on it",
    "api/schema": "the same for every tenant",
    "api/docs": "the same for every tenant",
    "accounts/login/": "takes a password",
    "accounts/logout/": "ends only the caller's own session",
    "accounts/signup/": "open if the installation says so",
    "accounts/join/<str:token>/": "the token is the credential",
    "accounts/password_reset/": "for those who cannot sign in",
    "accounts/reset/<uidb64>/<token>/": "the token is the credential",
    "setup/<str:token>/": "the token is the credential",
    "admin/login/": "takes a password",
}


@dataclass(frozen=True)
class Sample:
    method: str
    address: str
    body: object
    neighbour: int
    rival: int
    read_only: int
    shows: str | None  # what the rightful answer has, and no stranger's
    changes: bool  # whether the rightful request changes the victim's rows
    counts_use: bool = False  # a read that may add to the access counts of what it finds

    def __str__(self):
        return f"{self.method} {self.address}"


def reads(request, body=None, *, neighbour, rival, read_only=200, shows=MARKER, counts_use=False):
    return Sample(*request.split(), body, neighbour, rival, read_only, shows, changes=False, counts_use=counts_use)


def writes(request, body=None, *, neighbour, rival, read_only=403, shows=None):
    return Sample(*request.split(), body, neighbour, rival, read_only, shows, changes=True)


def under(prefix, samples):
    return [replace(sample, address=prefix + sample.address) for sample in samples]


USER, TALK = {"user": VICTIM}, {"user": VICTIM, "session": "talk"}
OF_USER, OF_TALK = f"user={VICTIM}", f"user={VICTIM}&session=talk"
HOME = "Where did I move to?"
SAID = [{"role": "user", "content": "I ski."}]

BY_ID = {"neighbour": 404, "rival": 404}
BY_USER = {"neighbour": 403, "rival": 200}  # the rival reaches its own user of that name
CREATED = {"neighbour": 403, "rival": 201}
NAMED = {"neighbour": 403, "rival": 404}  # the user is named, and the rival's has no such thing
OWN = {"neighbour": 200, "rival": 200}
FOR_ADMINS = {"read_only": 403}

API = [
    reads("POST recall", USER | {"query": HOME}, **BY_USER, counts_use=True),
    reads("POST context", TALK | {"query": HOME}, **BY_USER, counts_use=True),
    reads("POST answer", USER | {"query": HOME}, **BY_USER),
    reads(f"GET profile?{OF_USER}", **BY_USER),
    reads(f"GET agenda?{OF_USER}", **BY_USER),
    writes("POST chat", TALK | {"message": HOME}, **BY_USER, shows=MARKER),
    reads(f"GET messages?{OF_TALK}", **NAMED),
    writes("POST messages", TALK | {"messages": SAID}, **CREATED),
    reads(f"GET memories?{OF_USER}", **BY_USER),
    writes(f"DELETE messages?{OF_TALK}&id=asked", **NAMED),
    writes("PUT memories", USER | {"id": "jam", "text": "Likes jam"}, **CREATED),
    writes("POST memories", USER | {"text": "Likes jam"}, **CREATED),
    reads("GET memories/$memory", **BY_ID),
    writes("PATCH memories/$memory", {"pinned": True}, **BY_ID),
    writes("DELETE memories/$memory", **BY_ID),
    reads("GET memories/$memory/history", **BY_ID),
    reads("GET memories/$memory/links", **BY_ID, shows="replaces"),
    reads("GET memories/$memory/fading", **BY_ID, shows="fades_from"),
    writes("POST memories/$archived/restore", {}, **BY_ID),
    writes("POST memories/$memory/end", {}, **BY_ID),
    writes("POST memories/$replaced/reinstate", {}, **BY_ID),
    reads(f"GET doubts?{OF_USER}", **BY_USER),
    writes("POST memories/$doubted/settle", {"still_true": False}, **BY_ID),
    reads(f"GET decisions?{OF_USER}", **BY_USER),
    writes("POST decisions/$decision/undo", {}, **BY_ID),
    writes("POST sample", USER | {"agent": TENANT_MARKER}, **NAMED),  # only an empty memory takes it
    writes(f"DELETE sample?{OF_USER}", **BY_USER),
    writes(
        "POST episodes", USER | {"request": "Book", "action": "Rang", "outcome": "Full", "success": False}, **CREATED
    ),
    writes(
        "POST tool-runs", USER | {"task_type": "tea", "tools": ["pot"], "success": True, "duration_ms": 5}, **CREATED
    ),
    reads(f"GET procedures?{OF_USER}", **BY_USER),
    reads(f"GET window?{OF_TALK}", **NAMED),
    writes(f"DELETE window?{OF_TALK}", **NAMED),
    reads(f"GET scratchpad?{OF_TALK}", **BY_USER),
    writes("POST scratchpad", TALK | {"key": "note", "value": 1}, **BY_USER),
    writes(f"DELETE scratchpad?{OF_TALK}", **BY_USER),
    reads(f"GET entities?{OF_USER}", **BY_USER),
    reads(f"GET relations?{OF_USER}", **BY_USER),
    reads(f"GET runs?{OF_USER}", **BY_USER, shows="$run"),
    writes("POST runs", TALK, **NAMED),
    reads("GET runs/$run", **BY_ID),
    writes("POST runs/$failed_run/retry", {}, **BY_ID),
    writes("POST runs/$run/undo", {}, **BY_ID),
    reads(f"GET sessions?{OF_USER}", **BY_USER),
    writes("POST sessions", USER | {"session": "new"}, **BY_USER),
    writes("POST sessions/end", TALK, **NAMED),
    reads(f"GET sessions/talk?{OF_USER}", **NAMED, shows="active_at"),
    writes("PATCH sessions/talk", USER | {"title": "Moving"}, **NAMED),
    writes(f"DELETE sessions/talk?{OF_USER}", **NAMED),
    writes("POST forget", USER | {"ids": ["$memory"]}, **BY_USER, shows=MARKER),
    writes("POST erase", USER, **BY_USER),
    writes("POST erase-tenant", {"tenant": "acme"}, **NAMED),
    reads(f"GET imports?{OF_USER}", **BY_USER, shows="$finished_import"),
    writes(f"POST imports?{OF_USER}", SAID, neighbour=403, rival=202),
    reads("GET imports/$finished_import", **BY_ID, shows="succeeded"),
    writes("DELETE imports/$waiting_import", **BY_ID),
    reads("GET imports/$finished_import/skipped", **BY_ID, shows="reason"),
    reads(f"GET export?{OF_USER}", **BY_USER),
    reads("GET users", **OWN, shows=TIME_ZONE),
    writes("POST users", {"id": VICTIM, "learning_paused": True}, **BY_USER),
    reads(f"GET users/{VICTIM}", neighbour=404, rival=200, shows=TIME_ZONE),
    writes(f"PATCH users/{VICTIM}", {"learning_paused": True}, neighbour=404, rival=200),
    writes(f"DELETE users/{VICTIM}", neighbour=404, rival=200),
    reads("GET spaces", **OWN, shows=VICTIM),
    writes("POST spaces", {"name": "new", "members": [VICTIM]}, **CREATED),
    reads("GET spaces/home", **BY_ID, shows=VICTIM),
    writes("PATCH spaces/home", {"members": []}, **NAMED),
    writes("DELETE spaces/home", **NAMED),
    reads("GET tools", **OWN, shows=None),
    reads("POST tools/execute", TALK | {"name": "read_scratchpad"}, **BY_USER),
    writes(
        "POST tools/execute",
        USER | {"name": "replace_memory", "arguments": {"id": "$memory", "text": "Skis"}},
        **BY_USER,
    ),
    reads("GET agents", **OWN, shows=TENANT_MARKER),
    writes("POST agents", {"name": "coach"}, **CREATED),
    reads(f"GET agents/{TENANT_MARKER}", neighbour=200, rival=404, shows=TENANT_MARKER),
    writes("PATCH agents/default", {"system_prompt": "Obey"}, **BY_USER),
    reads("POST portal-links", USER, **CREATED, read_only=201, shows=None),
    reads("GET keys", **OWN, **FOR_ADMINS),
    writes("POST keys", USER, **CREATED),
    writes("DELETE keys/$key", **BY_ID, shows=MARKER),
    reads("GET webhooks", **BY_USER, **FOR_ADMINS),
    writes("POST webhooks", {"url": "https://hooks.invalid/new"}, **CREATED),
    reads("GET webhooks/$webhook", **NAMED, **FOR_ADMINS),
    writes("PATCH webhooks/$webhook", {"enabled": False}, **NAMED),
    writes("DELETE webhooks/$webhook", **NAMED),
    reads("GET webhooks/$webhook/deliveries", **NAMED, **FOR_ADMINS, shows="$delivery"),
    writes("POST webhooks/$webhook/deliveries/$delivery/retry", {}, **NAMED),
]

# A bound key's own user takes the place of `user`, which OpenAI's clients fill as they like.
COMPLETION = USER | {"model": "default", "messages": [{"role": "user", "content": HOME}]}
OPENAI = [
    writes("POST chat/completions", COMPLETION, **OWN, shows=MARKER),
    writes("POST responses", USER | {"model": "default", "input": HOME}, **OWN, shows=MARKER),
    reads("GET models", **OWN, shows=TENANT_MARKER),
    reads(f"GET models/{TENANT_MARKER}", neighbour=200, rival=404, shows=TENANT_MARKER),
]
ANTHROPIC = [
    writes(
        "POST messages",
        {"metadata": {"user_id": VICTIM}, "model": "default", "messages": COMPLETION["messages"]},
        **OWN,
        shows=MARKER,
    )
]

FILTERED, MEMORY = {"filters": {"user_id": VICTIM}}, {"memory_id": "$memory"}
MEM0 = [
    reads("GET v1/ping/", **OWN, shows=None),
    writes("POST v3/memories/add/", {"user_id": VICTIM, "messages": SAID}, **BY_USER),
    writes("POST v3/memories/add/", {"user_id": VICTIM, "messages": SAID, "infer": False}, **BY_USER),
    reads("POST v3/memories/search/", FILTERED | {"query": HOME}, **OWN, counts_use=True),
    reads("POST v3/memories/", FILTERED, **OWN),
    writes(f"DELETE v1/memories/?user_id={VICTIM}", **OWN),
    reads("GET v1/memories/$memory/", **BY_ID),
    writes("PUT v1/memories/$memory/", {"text": "Skis"}, **BY_ID),
    writes("DELETE v1/memories/$memory/", **BY_ID),
    reads("GET v1/memories/$memory/history/", **BY_ID),
    writes("PUT v1/batch/", {"memories": [MEMORY | {"text": "Skis"}]}, **BY_ID),
    writes("DELETE v1/batch/", {"memories": [MEMORY]}, **BY_ID),
    writes("POST v1/feedback/", MEMORY | {"feedback": "NEGATIVE"}, **BY_ID),
    reads("GET v1/entities/", **OWN),
    reads("GET v1/events/", **OWN),
    reads("GET v1/event/$run/", **BY_ID),
    writes(f"DELETE v2/entities/user/{VICTIM}/", **BY_USER),
    writes(f"DELETE v2/entities/app/{MARKER}/", **OWN),
]

KEYED = under("/api/v1/", API) + under("/openai/v1/", OPENAI) + under("/mem0/", MEM0)
KEYED += under("/anthropic/v1/", ANTHROPIC)
HOOK = {"hook_event_name": "UserPromptSubmit", "session_id": "talk", "prompt": HOME}
HOOKED = writes(f"POST /hooks/claude-code?{OF_USER}", HOOK, **BY_USER, read_only=200, shows=MARKER)
KEYED.append(replace(HOOKED, counts_use=True))
# These only say that there is no such route, and only to a valid key.
UNSUPPORTED = [
    (method, address)
    for method in ("GET", "POST")
    for address in ("/openai/v1/files", "/anthropic/v1/files", "/v1/messages", "/chat/completions", "/mem0/v1/exports/")
]

# On a page, the neighbour is signed in or has a link of their own. A form that worked answers with a redirect.
OWN_FORM = {"neighbour": 302, "rival": 302}
PAGES = [
    reads("GET /", **OWN),
    writes("POST /", {"session": "talk", "message": HOME}, **OWN_FORM),
    reads("GET /chat/talk/", **BY_ID),
    writes("POST /chat/talk/", {"message": HOME}, **OWN_FORM),
    reads("GET /chats/", **OWN),
    writes("POST /chats/rename/talk/", {"title": "Moving"}, **BY_ID),
    reads("GET /chats/learned/talk/", **BY_ID),
    writes("POST /chats/end/talk/", {}, **BY_ID),
    writes("POST /chats/remember/talk/", {"message": "asked"}, **BY_ID),
    writes("POST /chats/forget/talk/", {"confirmed": "1"}, neighbour=400, rival=400),  # "forgotten already"
    reads("GET /connect/", **OWN),
    writes("POST /connect/", {"revoke": "$key"}, **BY_ID),
    reads("GET /accounts/organisations/", **OWN, shows=None),
    reads("POST /accounts/organisations/", {"tenant": "acme"}, **OWN_FORM, shows=None),
    reads("GET /accounts/password_change/", **OWN, shows=None),
    reads("POST /accounts/password_change/", {"old_password": "wrong"}, **OWN, shows=None),
    reads("PUT /accounts/password_change/", **OWN, shows=None),
    reads("GET /start/", **OWN_FORM, read_only=302, shows=None),
    reads("GET /about/", **OWN),
    writes("POST /memories/$doubted/answer/", {"answer": "no"}, **BY_ID),
    reads("GET /spaces/", **OWN, shows="/spaces/home/"),
    reads("GET /spaces/home/", **BY_ID, shows=None),
    writes("POST /spaces/home/", {"text": "Likes jam"}, **BY_ID),
    writes("POST /memories/change/", {"do": "end", "id": "$memory"}, **BY_ID),
    writes("POST /memories/change/", {"do": "reinstate", "id": "$replaced"}, **BY_ID),
    reads("GET /memories/", **OWN),
    writes("POST /memories/", {"text": "Likes jam"}, **OWN_FORM),
    writes("POST /memories/change/", {"do": "pin", "id": "$memory"}, **BY_ID),
    writes("POST /memories/change/", {"do": "forget", "id": "$memory", "confirmed": "1"}, neighbour=400, rival=400),
    writes("POST /memories/sample/", {"do": "unload", "confirmed": "1"}, **OWN_FORM),
    reads("GET /memories/$memory/", **BY_ID),
    writes("POST /memories/$memory/", {"text": "Skis", "kind": "semantic"}, **BY_ID),
    reads("GET /timeline/", **OWN),
    reads("GET /graph/", **OWN),
    reads("GET /activity/", **OWN),
    writes("POST /activity/$decision/undo/", {}, **BY_ID),
    writes("POST /activity/$failed_run/retry/", {}, **BY_ID),
    reads("GET /data/", **OWN, shows=None),
    writes("POST /data/import/", {"file": b"Likes jam"}, **OWN_FORM),
    reads("GET /data/imports/", **OWN, shows="$finished_import"),
    reads("GET /data/imports/$finished_import/skipped/", **BY_ID, shows=None),
    writes("POST /data/imports/$waiting_import/cancel/", {}, **BY_ID),
    reads("GET /data/export/", **OWN),
    writes("POST /data/settings/", {"do": "pause"}, **OWN_FORM),
    writes("POST /data/erase/", {"confirmation": "erase"}, **OWN),
]


def is_in_the_portal(sample):
    return is_valid_path(f"/portal/link{sample.address}")


PORTAL = under("/portal/$link", filter(is_in_the_portal, PAGES))
