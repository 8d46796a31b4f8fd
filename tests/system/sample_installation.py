"""The invented data in a release's fixtures. Only add to it: the same tests read every release's dump."""

from datetime import UTC, datetime

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command

from agents.access.invitations import issue
from agents.access.keys import digest_of
from agents.base.sealing import seal
from agents.models import ApiKey, Invitation, Membership, Webhook
from agents.runtime.usage import record_tokens
from agents.scope import all_tenants
from memory.models import ScratchEntry
from memory.tasks import install_schedules
from tests.support import Api, run_jobs

KEYS = {"acme": "rcl_not-a-real-key-of-acme", "rival": "rcl_not-a-real-key-of-rival"}
WEBHOOK_SECRET = "whsec_" + "fake" * 8
FORGOTTEN = {"role": "user", "content": "I own a quokka.", "at": "2024-01-02T09:00:00Z"}
FORGOTTEN_FACT = {"id": "locker", "text": "The locker code is wombat"}


def fill():
    """Returns the export of acme's user."""
    acme, rival = Api("acme"), Api("rival")
    rival.remember("Lives in Oslo", user="ana")
    _learn(acme)
    _forget(acme)
    _work(acme)
    call_command("decay", "--tenant=acme")
    run_jobs()
    export = acme.export("ana")
    _leave_unfinished(acme)
    _administer(acme, rival)
    return export


def empty_tables():
    models = [model for app in ("agents", "memory") for model in apps.get_app_config(app).get_models()]
    with all_tenants("sweep"):
        return [model._meta.db_table for model in models if not model.objects.exists()]


def _learn(api):
    api.ok("users", id="ana", time_zone="Europe/Vienna")
    api.ok("agents", name="coach", system_prompt="You are a running coach.")
    for session, said, at in (("old", "I live in Porto.", "2023-03-01"), ("new", "I moved to Graz.", "2023-11-01")):
        api.say({"content": said, "id": "1", "at": f"{at}T10:00:00+01:00"}, user="ana", session=session)
        api.end(session, "ana")
    fields = {"agent": "coach", "id": "run", "pinned": True, "tags": ["sport"], "metadata": {"km": 5}}
    api.patch(f"memories/{api.remember('Runs on Sundays', 'ana', **fields)['id']}", text="Runs on Saturdays")
    api.remember("Is allergic to peanuts", "ana", agent=None)
    api.remember("The shop opens at nine", None)
    api.ok("spaces", name="club", members=["ana"])
    api.remember("We meet on Mondays", "ana", space="club")
    api.load('[{"memory": "Speaks Basque"}, {}]', "ana")


def _forget(api):
    api.say(FORGOTTEN, user="ana", session="pets")
    api.end("pets", "ana")
    api.ok("forget", user="ana", query="quokka")
    api.delete(f"memories/{api.remember(user='ana', **FORGOTTEN_FACT)['id']}")


def _work(api):
    api.ok("chat", user="ana", session="open", message="Where do I live?")
    api.ok("tool-runs", user="ana", task_type="brew tea", tools=["boil"], success=True, duration_ms=5, id="1")
    api.ok("scratchpad", user="ana", session="open", key="seat", value={"row": 14})
    with all_tenants("sweep"):
        ScratchEntry.objects.update(expires_at=datetime(2999, 1, 1, tzinfo=UTC))


def _leave_unfinished(api):
    """No job may run after this, or the webhook would be called."""
    api.ok("webhooks", url="https://hooks.invalid/recallery", events=["memory.added"])
    api.remember("Keeps two beehives", "ana")
    api.say("I work at Birch Survey.", user="ana", session="queued")
    api.ok("sessions/end", user="ana", session="queued")
    api.upload('[{"memory": "Plays the oboe"}]', "ben", wait=False)


def _administer(acme, rival):
    install_schedules()
    rival.ok("erase", user="gone", reference="T-1")
    record_tokens(acme.tenant.pk, 100)
    issue(Invitation(tenant=acme.tenant))
    with all_tenants("sweep"):
        Membership.objects.create(tenant=acme.tenant, account=User.objects.create_user("olga"), role="owner")
        Webhook.objects.update(sealed_secret=seal(WEBHOOK_SECRET))
        for api in (acme, rival):
            ApiKey.objects.filter(tenant=api.tenant).update(digest=digest_of(KEYS[api.tenant.name]))
