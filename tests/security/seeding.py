"""A victim with a row in every table, a neighbour in the same tenant, and a namesake in another."""

from dataclasses import dataclass
from datetime import UTC, datetime

from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from django_q.models import Task

from agents.access.invitations import issue
from agents.access.keys import revoke_keys
from agents.models import ApiKey, EndUser, Invitation, Membership, Tenant
from agents.runtime.usage import record_tokens
from agents.scope import all_tenants
from memory.demo import sample
from memory.models import ConsolidationRun, Memory, RunStatus, Status
from memory.tasks import install_schedules
from tests.support import Api

MARKER = "Quokkaville"  # in everything of the victim's that holds text
TENANT_MARKER = "wombatish"  # in what all of the tenant's keys may read
TIME_ZONE = "Indian/Mahe"  # the victim's alone
VICTIM, NEIGHBOUR = "account:7001", "account:7002"


@dataclass
class Seeded:
    tenant: Tenant
    neighbour: EndUser
    ids: dict[str, str]  # for the samples' placeholders
    keys: dict[str, str | None]
    links: dict[str, str]  # the portal token that each key made
    sessions: dict[str, str]  # the cookies of those who are signed in


def seed():
    """No job is run, so the webhook is never called."""
    apis = {
        "rightful": Api(),
        "revoked": Api(name="revoked"),
        "read-only": Api(scopes=["read"]),
        "neighbour": Api(user=NEIGHBOUR),
        "rival": Api("rival"),
    }
    owner = apis["rightful"]
    ids = _tenant_rows(owner) | _victims_rows(owner)
    owner.ok("spaces", name="home", members=[VICTIM])
    ids["delivery"] = owner.get(f"webhooks/{ids['webhook']}/deliveries").json()["results"][0]["id"]
    apis["rival"].remember("Plays the oboe", VICTIM)
    apis["neighbour"].remember("Plays the harp", NEIGHBOUR)
    links = {who: _link(api, NEIGHBOUR if who == "neighbour" else VICTIM) for who, api in apis.items()}
    links["none"] = links["rightful"].partition("~")[0]  # the same claims, unsigned
    sessions = _sign_in(owner.tenant)
    with all_tenants("sweep"):
        revoke_keys(ApiKey.objects.filter(name="revoked"))
        # Or a key's own use would count as a change, once a minute.
        ApiKey.objects.update(last_used_at=datetime(2999, 1, 1, tzinfo=UTC))
        neighbour = EndUser.objects.get(external_id=NEIGHBOUR)
    keys = {who: api.key for who, api in apis.items()} | {"none": None}
    return Seeded(owner.tenant, neighbour, ids, keys, links, sessions)


def _link(api, user):
    return api.ok("portal-links", user=user)["url"].split("/")[4]


def _tenant_rows(api):
    api.ok("agents", name=TENANT_MARKER)
    api.ok("erase", user="gone", reference="T-1")
    record_tokens(api.tenant.pk, 1)
    issue(Invitation(tenant=api.tenant))
    install_schedules()
    Group.objects.create(name="staff")
    for success in (True, False):
        Task.objects.create(id=f"{success:032}", success=success, started=timezone.now(), stopped=timezone.now())
    return {"webhook": api.ok("webhooks", url=f"https://hooks.invalid/{MARKER}", events=["memory.added"])["id"]}


def _victims_rows(api):
    own = {"user": VICTIM}
    api.ok("users", id=VICTIM, time_zone=TIME_ZONE)
    api.delete(f"memories/{api.remember('Plays chess', **own)['id']}")
    api.say("I live in Porto.", session=f"{sample.PREFIX}1", **own)
    api.end(f"{sample.PREFIX}1", **own)
    api.say(f"I moved to {MARKER}.", session="talk", **own)
    run = api.get(f"runs/{api.end('talk', **own)['id']}").json()
    api.ok("chat", session="talk", message=f"Where do I live? I cycle around {MARKER}.", id="asked", **own)
    api.ok("scratchpad", session="talk", key="note", value=MARKER, **own)
    api.ok("tool-runs", task_type=f"visit {MARKER}", tools=["map"], success=True, duration_ms=5, id="1", **own)
    api.say("I keep bees.", session="failing", **own)
    ids = {
        "memory": run["decisions"][0]["memory"],
        "run": run["id"],
        "decision": run["decisions"][0]["id"],
        "failed_run": api.ok("sessions/end", session="failing", **own)["run"]["id"],
        "archived": api.remember(f"Owns a boat called {MARKER}", **own)["id"],
        "replaced": api.facts(status="superseded", **own)[0]["id"],
        "doubted": api.remember(f"Teaches at {MARKER}", reconcile=False, **own)["id"],
        "finished_import": api.load('[{"memory": "Speaks Basque"}, {}]', **own)["id"],
        "waiting_import": api.upload(f"Sings in {MARKER}", wait=False, **own).json()["id"],
        "key": api.ok("keys", name=MARKER, **own)["id"],
    }
    api.remember(f"I need to post the parcel to {MARKER}", **own)
    call_command("decay", f"--tenant={api.tenant}")
    with all_tenants("sweep"):
        Memory.objects.filter(uuid=ids["memory"]).update(labels=[f"app_id={MARKER}"])  # as Mem0's clients do
        ConsolidationRun.objects.filter(uuid=ids["failed_run"]).update(status=RunStatus.FAILED)
        Memory.objects.filter(uuid=ids["archived"]).update(status=Status.ARCHIVED, archived_at=timezone.now())
        Memory.objects.filter(uuid=ids["doubted"]).update(doubted_by=Memory.objects.get(uuid=ids["memory"]))
    return ids


def _sign_in(tenant):
    accounts = {"superuser": User.objects.create_superuser("root")}
    for who, user in (("rightful", VICTIM), ("neighbour", NEIGHBOUR)):
        accounts[who] = User.objects.create_user(who, pk=int(user.partition(":")[2]))
        with all_tenants("sweep"):
            Membership.objects.create(tenant=tenant, account=accounts[who])
            EndUser.objects.filter(tenant=tenant, external_id=user).update(account=accounts[who])
    sessions = {}
    for who, account in accounts.items():
        (client := Client()).force_login(account)
        sessions[who] = client.session.session_key
    return sessions
