"""Access ends with its holder, however they leave."""

import re
from html import unescape
from threading import Event

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from agents.access.keys import actor_for_key, grant_key
from agents.errors import Forbidden
from agents.models import ApiKey, Invitation, Membership, Webhook
from agents.scope import all_tenants
from benchmarks.installation import eventually
from memory.mcp.http import _admit
from tests.agents.pages.test_accounts import FORM, secret_in
from tests.support import Api, as_superuser, at_once, tables_holding

MEMBERS, ACCOUNTS = "/admin/agents/membership/", "/admin/auth/user/"
ADD_KEY, INVITE = "/admin/agents/apikey/add/", "/admin/agents/invitation/add/"
SAID = [{"role": "user", "content": "Hello"}]


def signed_in(account):
    (client := Client()).force_login(account)
    return client


def membership(account):
    with all_tenants("sweep"):
        return Membership.objects.filter(account=account).earliest("pk")


def using(key):
    api = Api.__new__(Api)
    api.key = key
    return api


def works(key):
    return using(key).get("agents").status_code != 401


def shared_key(client, tenant, name="", scopes=("read", "write", "admin")):
    return secret_in(client.post(ADD_KEY, {"tenant": tenant.pk, "scopes": scopes, "name": name}))


def reset_link(client, account):
    return secret_in(client.post(MEMBERS, {"action": "make_reset_link", "_selected_action": membership(account).pk}))


def resets(link):
    return Client().get(link).status_code == 302


def opens(link):
    return Client().get(link).status_code == 200


class Leaver:
    """An operator, and one of everything that they can have."""

    def __init__(self, api, member, name="olga", role="operator", **flags):
        self.api, self.account = api, member(name, role, **flags)
        self.client = signed_in(self.account)
        self.own_key = secret_in(self.client.post("/connect/", {"write": "on"}))
        self.own_link = api.ok("portal-links", user=f"account:{self.account.pk}")["url"]
        self.key = shared_key(self.client, api.tenant, f"{name}'s app")
        self.child = using(self.key).ok("keys", name="deploy", scopes=["read", "admin"])["key"]
        self.grandchild = using(self.child).ok("keys", scopes=["read"])["key"]
        self.link = using(self.grandchild).ok("portal-links", user=api.ok("users", id="a")["id"])["url"]
        self.webhook = using(self.child).ok("webhooks", url=f"https://{name}.invalid/hook")["id"]
        self.invitation = secret_in(self.client.post(INVITE, {"tenant": api.tenant.pk, "role": "member"}))
        self.reset = reset_link(self.client, member(f"colleague-of-{name}"))

    def left(self):
        found = {name: works(getattr(self, name)) for name in ("own_key", "key", "child", "grandchild")}
        found |= {name: opens(getattr(self, name)) for name in ("own_link", "link", "invitation")}
        found |= {"reset": resets(self.reset), "sign-in": self.client.get("/data/").status_code == 200}
        found["webhook"] = self.api.get(f"webhooks/{self.webhook}").json()["enabled"]
        return {name for name, is_live in found.items() if is_live}


OWN = {"own_key", "own_link", "sign-in"}
EVERYTHING = OWN | {"key", "child", "grandchild", "link", "invitation", "reset", "webhook"}


@pytest.fixture
def root(database):
    return signed_in(User.objects.create_superuser("root"))


def edit_account(root, account, **flags):
    fields = {"username": account.username, "date_joined_0": "2024-01-01", "date_joined_1": "00:00"}
    assert root.post(f"{ACCOUNTS}{account.pk}/change/", fields | flags).status_code == 302


def in_shell(change):
    with all_tenants("sweep"):
        change()


def bulk(page, row):
    return page, {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"}


def remove_by_sql(root, who):
    in_shell(lambda: connection.cursor().execute("DELETE FROM agents_membership WHERE account_id = %s", [who.pk]))


REMOVALS = {
    "form": lambda root, who: root.post(f"{MEMBERS}{membership(who).pk}/delete/", {"post": "yes"}),
    "bulk action": lambda root, who: root.post(*bulk(MEMBERS, membership(who))),
    "sql": remove_by_sql,
    "deactivated in the admin": edit_account,
    "deactivated in bulk": lambda root, who: User.objects.filter(pk=who.pk).update(is_active=False),
}
DEMOTIONS = {
    "form": lambda root, who: root.post(f"{MEMBERS}{membership(who).pk}/change/", {"role": "member"}),
    "bulk": lambda root, who: in_shell(lambda: Membership.objects.filter(account=who).update(role="member")),
}
DELETIONS = {
    "form": lambda root, who: root.post(f"{ACCOUNTS}{who.pk}/delete/", {"post": "yes"}),
    "bulk action": lambda root, who: root.post(*bulk(ACCOUNTS, who)),
}


def reinstate(api, account):
    User.objects.filter(pk=account.pk).update(is_active=True)
    with all_tenants("sweep"):
        Membership.objects.update_or_create(tenant=api.tenant, account=account, defaults={"role": "operator"})


@pytest.mark.slow
@pytest.mark.parametrize("route", REMOVALS)
def test_removal_ends_everything_for_good_and_nothing_of_anyone_else(api, member, root, route):
    leaver, stayer = Leaver(api, member), Leaver(api, member, "sam")

    REMOVALS[route](root, leaver.account)

    assert (leaver.left(), stayer.left()) == (set(), EVERYTHING)
    reinstate(api, leaver.account)
    assert leaver.left() == set()
    assert opens(api.ok("portal-links", user=f"account:{leaver.account.pk}")["url"])


@pytest.mark.slow
@pytest.mark.parametrize("route", DEMOTIONS)
def test_demotion_leaves_only_what_a_member_has(api, member, root, route):
    leaver = Leaver(api, member)

    DEMOTIONS[route](root, leaver.account)

    assert leaver.left() == OWN
    reinstate(api, leaver.account)
    assert leaver.left() == OWN


def test_promotion_and_other_edits_end_nothing_but_an_owners_demotion_does(api, member, root):
    person = Leaver(api, member)
    change = f"{MEMBERS}{membership(person.account).pk}/change/"

    for role in ("operator", "owner"):
        root.post(change, {"role": role})
    edit_account(root, person.account, is_active="on", first_name="Olga")
    assert person.left() == EVERYTHING

    root.post(change, {"role": "operator"})
    assert person.left() == OWN


@pytest.mark.parametrize("route", DELETIONS)
def test_deleting_the_account_ends_everything(api, member, root, route):
    leaver = Leaver(api, member)
    api.ok("erase", user=f"account:{leaver.account.pk}")

    DELETIONS[route](root, leaver.account)

    assert (leaver.left(), User.objects.filter(username="olga").count()) == (set(), 0)


def test_deleting_the_account_in_a_shell_with_no_scope_ends_everything(api, member):
    leaver = Leaver(api, member)

    leaver.account.delete()

    assert leaver.left() == set()


def test_a_former_superuser_loses_what_they_made_in_every_tenant(api, outsider, member, root):
    leaver = Leaver(api, member, role="member", is_superuser=True)
    foreign = shared_key(leaver.client, outsider.tenant)

    edit_account(root, leaver.account, is_active="on")

    assert (leaver.left(), works(foreign)) == (OWN, False)


def test_leaving_one_tenant_leaves_the_other(api, outsider, member, root):
    client = signed_in(account := member("olga", "operator"))
    in_shell(lambda: Membership.objects.create(tenant=outsider.tenant, account=account, role="operator"))
    key = shared_key(client, api.tenant)

    root.post(f"{MEMBERS}{membership(account).pk + 1}/delete/", {"post": "yes"})

    assert (works(key), client.get("/admin/").status_code) == (True, 200)


def test_a_removed_members_key_is_refused_on_every_surface(api, member):
    key = secret_in(signed_in(account := member("ana")).post("/connect/", {"write": "on"}))
    headers, user = {"authorization": f"Bearer {key}"}, f"account:{account.pk}"
    requests = {
        "/api/v1/recall": {"query": "tea"},
        "/api/v1/chat": {"session": "s", "message": "Hello"},
        "/api/v1/portal-links": {},
        "/openai/v1/chat/completions": {"model": "default", "messages": SAID},
        "/mem0/v3/memories/add/": {"user_id": user, "messages": SAID},
    }

    def statuses():
        return {Client(headers=headers).post(*request, "application/json").status_code for request in requests.items()}

    assert (statuses() <= {200, 201}, _admit("POST", headers).user) == (True, user)
    signed_in(member("op", "operator")).post(f"{MEMBERS}{membership(account).pk}/delete/", {"post": "yes"})

    assert statuses() == {401}
    with pytest.raises(Exception, match="Send an API key"):
        _admit("POST", headers)


def test_a_key_made_while_its_holder_is_removed_does_not_survive(api, member):
    actor = actor_for_key(shared_key(signed_in(account := member("olga", "operator")), api.tenant))
    is_made = Event()

    def make():
        with actor.transaction(), as_superuser() as server:
            key = grant_key(actor, name="", scopes=["read"])[1]
            is_made.set()
            eventually(lambda: server.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        return key

    key, _ = at_once(make, lambda: is_made.wait(60) and remove_by_sql(None, account))

    assert not works(key)
    with pytest.raises(Forbidden):
        grant_key(actor, name="", scopes=["read"])


def test_a_reset_link_ends_when_its_account_outgrows_the_maker_or_is_deactivated(api, member, root):
    operator = signed_in(member("op", "operator"))
    links = [reset_link(operator, account) for account in (member("ana"), member("ben"), member("cy"))]

    in_shell(lambda: Membership.objects.filter(account__username="ana").update(role="owner"))
    for is_active in (False, True):
        User.objects.filter(username="ben").update(is_active=is_active)

    assert list(map(resets, links)) == [False, False, True]


def test_whoever_redirects_a_webhook_holds_it(api, member, root):
    hooks = [api.ok("webhooks", url="https://ours.invalid/hook")["id"] for _ in range(2)]
    theirs = using(shared_key(signed_in(account := member("olga", "operator")), api.tenant))
    theirs.patch(f"webhooks/{hooks[0]}", url="https://theirs.invalid/hook")
    theirs.patch(f"webhooks/{hooks[1]}", events=["memory.added"], enabled=True)

    remove_by_sql(root, account)

    assert [api.get(f"webhooks/{hook}").json()["enabled"] for hook in hooks] == [False, True]


CONFIRMATIONS = {
    "removal": lambda who: (f"{MEMBERS}{membership(who).pk}/delete/", None, {"post": "yes"}),
    "demotion": lambda who: (f"{MEMBERS}{membership(who).pk}/change/", None, {"role": "member"}),
    "bulk": lambda who: (MEMBERS, {"action": "delete_selected", "_selected_action": membership(who).pk}, {"post": "1"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("route", CONFIRMATIONS)
def test_the_confirmation_lists_shared_keys_and_an_owner_takes_some_over(api, member, route):
    leaver, stayer, owner = Leaver(api, member), Leaver(api, member, "sam"), member("boss", "owner")
    spare = shared_key(leaver.client, api.tenant, "<b>spare</b>")
    address, asking, confirming = CONFIRMATIONS[route](leaver.account)
    client = signed_in(owner)

    page = (client.post(address, asking) if asking else client.get(address)).text

    assert re.findall(r'name="take_over" value="([^"]+)', page) == [leaver.key[:12], spare[:12], leaver.webhook]
    assert "&lt;b&gt;spare" in page and "olga's app" in unescape(page) and leaver.grandchild[:12] in page
    ticked = [leaver.key[:12], leaver.webhook, stayer.key[:12], "nonsense"]
    assert client.post(address, (asking or {}) | confirming | {"take_over": ticked}).status_code == 302
    assert (leaver.left() - OWN, works(spare)) == ({"key", "child", "grandchild", "link", "webhook"}, False)

    remove_by_sql(None, owner)
    assert (leaver.left() - OWN, stayer.left()) == (set(), EVERYTHING)


def test_a_superuser_takes_keys_over_when_deactivating_but_not_their_own(api, member, root):
    leaver = Leaver(api, member, is_superuser=True)
    address = f"{ACCOUNTS}{leaver.account.pk}/change/"
    assert ['name="take_over"' in client.get(address).text for client in (root, leaver.client)] == [True, False]

    edit_account(root, leaver.account, take_over=leaver.key[:12])

    assert leaver.left() == {"key", "child", "grandchild", "link"}


@pytest.mark.parametrize("address", ["/connect/", ADD_KEY, INVITE, MEMBERS])
def test_sending_a_form_again_makes_no_second_secret(api, member, address):
    client = signed_in(member("op", "operator"))
    fields = {"tenant": api.tenant.pk, "scopes": "read", "role": "member", "name": "laptop"}
    fields |= {"action": "make_reset_link", "_selected_action": membership(member("ana")).pk}

    def opened():
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)', client.get(address).text)[1]
        return fields | {"csrfmiddlewaretoken": token, "back": address}

    def rows():
        with all_tenants("sweep"):
            return ApiKey.objects.count() + Invitation.objects.count()

    form, before = opened(), rows()
    pages = [page.text for page in at_once(*[lambda: client.post(address, form, follow=True)] * 2)]
    pages.append(client.post(address, form, follow=True).text)

    assert sorted('id="secret"' in page for page in pages) == [False, False, True]
    assert ("made already" in pages[-1], rows() - before) == (True, address != MEMBERS)
    assert secret_in(client.post(address, opened()))


def test_erasing_a_tenant_takes_its_former_members_accounts(api, outsider, member, root):
    leaver, mover = Leaver(api, member), member("mover")
    Client().post(leaver.invitation, FORM | {"username": "never-came-back"})
    User.objects.create_user("stranger")
    in_shell(lambda: Membership.objects.create(tenant=outsider.tenant, account=mover))
    in_shell(lambda: Membership.objects.filter(tenant=api.tenant).delete())
    Leaver(api, member, "sam")

    api.ok("erase-tenant", tenant="acme")

    assert set(User.objects.values_list("username", flat=True)) == {"root", "mover", "stranger"}
    assert tables_holding("olga") == []
    with all_tenants("sweep"):
        assert not Webhook.objects.exists()


def test_the_confirmation_leads_to_the_keys_that_nobody_holds(api, member):
    leaver, client = Leaver(api, member), signed_in(member("boss", "owner"))
    page = client.get(f"{MEMBERS}{membership(leaver.account).pk}/delete/").text

    listed = client.get(unescape(re.search(r'href="([^"]+)">Review', page)[1])).text

    assert (api.key[:12] in listed, leaver.key[:12] in listed) == (True, False)
