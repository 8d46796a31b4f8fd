"""Two engineers share a repository's memory. A convention changes, and one of them asks why.

Each has a key for that space alone, as the Connect page gives, and sends what Claude Code's hooks send.

RECALLERY_URL=http://127.0.0.1:8000 RECALLERY_API_KEY=rcl_... python examples/shared_repository.py
"""

import os
from uuid import uuid4

import httpx2

URL, ADMIN_KEY = os.environ.get("RECALLERY_URL", "http://127.0.0.1:8000"), os.environ["RECALLERY_API_KEY"]


def post(key, route, **body):
    response = httpx2.post(f"{URL}/{route}", json=body, headers={"Authorization": f"Bearer {key}"}, timeout=60)
    if response.is_error and response.status_code != 409:  # made by an earlier run
        raise SystemExit(response.text)
    return response.json()


def hook(key, session, event, **fields):
    answer = post(key, "hooks/claude-code", hook_event_name=event, session_id=session, **fields)
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def work(key, prompt, reply):
    hook(key, session := uuid4().hex, "UserPromptSubmit", prompt=prompt)
    hook(key, session, "Stop", last_assistant_message=reply)
    post(key, "api/v1/sessions/end", session=f"claude-code-{session}", wait=True)  # an editor need not wait


post(ADMIN_KEY, "api/v1/agents", name="coder", learns_own_work=True)
post(ADMIN_KEY, "api/v1/spaces", name="shop", members=["maya", "jonas"])
maya, jonas = (
    post(ADMIN_KEY, "api/v1/keys", user=name, agent="coder", space="shop")["key"] for name in ("maya", "jonas")
)

work(maya, "We use Jest for the unit tests. I prefer short answers.", "Understood.")
work(
    jonas,
    "The test suite is too slow. Pick a faster runner and migrate.",
    "I chose Vitest because it reuses our Vite config and runs the suite in 9 seconds. I migrated all 212 tests.",
)
work(jonas, "We use Vitest for the unit tests now, not Jest.", "Understood.")

print("--- Maya's next session starts with:", hook(maya, session := uuid4().hex, "SessionStart"), sep="\n")
question = "Why did we choose Vitest?"
print(f"\n--- She asks: {question}", hook(maya, session, "UserPromptSubmit", prompt=question), sep="\n")
print("\n--- Answered without a model:", post(maya, "api/v1/answer", query=question)["answer"], sep="\n")
