"""A support bot for two customer companies. Colleagues share what was said and promised; the companies share nothing.

RECALLERY_URL=http://127.0.0.1:8000 RECALLERY_API_KEY=rcl_... python examples/support_bot.py
"""

import os

import httpx2

COMPANIES = {"harbour-books": ["ines", "omar"], "kite-foods": ["lena", "theo"]}
COMPANY_OF = {user: company for company, users in COMPANIES.items() for user in users}

api = httpx2.Client(
    base_url=os.environ.get("RECALLERY_URL", "http://127.0.0.1:8000") + "/api/v1/",
    headers={"Authorization": f"Bearer {os.environ['RECALLERY_API_KEY']}"},
    timeout=60,
)


def post(route, **body):
    response = api.post(route, json=body)
    if response.is_error and not (route in ("agents", "spaces") and response.status_code == 409):  # made before
        raise SystemExit(response.text)
    return response.json()


def talk(user, message, reply):
    """In your bot, `reply` comes from a model that was given `prompt_for(user, message)`."""
    where = {"user": user, "agent": "support", "space": COMPANY_OF[user], "session": "help-desk"}
    post("messages", **where, messages=[{"role": "user", "content": message}, {"role": "assistant", "content": reply}])
    post("sessions/end", **where, wait=True)


def prompt_for(user, message):
    return post("context", user=user, agent="support", space=COMPANY_OF[user], query=message)["text"]


post("agents", name="support", learns_own_work=True)
for company, users in COMPANIES.items():
    post("spaces", name=company, members=users)

talk(
    "ines",
    "We're on the Team plan with 40 seats. The invoice export has been broken since Monday.",
    "I'm sorry about that. I've opened ticket TCK-50177 for the export. We'll give you a 20% discount on the renewal.",
)
talk("omar", "I prefer phone calls to email.", "Understood.")
talk("lena", "We were charged twice for March.", "You're right. I'll refund the second charge of $180 by Friday.")

for user, question in [("omar", "Do we get a discount?"), ("theo", "Do we get a discount or a refund?")]:
    print(f"--- {user} of {COMPANY_OF[user]} asks: {question}\n{prompt_for(user, question)}\n")
