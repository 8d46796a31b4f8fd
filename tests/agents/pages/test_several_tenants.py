import re

import pytest
from django.test import Client

from agents.access.invitations import issue
from agents.access.resets import reset_path
from agents.models import Invitation, Membership
from agents.scope import all_tenants
from tests.agents.pages.test_accounts import choose_password, signs_in
from tests.support import texts

SWITCH = "/accounts/organisations/"


def form_of(browser, page):
    """What an open tab holds."""
    return {"csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)', browser.get(page).text)[1]}


def submit(browser, page, **fields):
    return browser.post(page, form_of(browser, page) | fields)


def remove(account, tenant):
    with all_tenants("sweep"):
        Membership.objects.filter(account=account, tenant=tenant).delete()


def roles(account):
    with all_tenants("sweep"):
        return dict(Membership.objects.filter(account=account).values_list("tenant__name", "role"))


@pytest.fixture
def ana(member):
    return member("ana", password="right")


@pytest.fixture
def browser(ana):
    (client := Client(enforce_csrf_checks=True)).force_login(ana)
    return client


@pytest.fixture
def in_both(ana, browser, outsider):
    """A member of acme, who has just joined rival as an operator."""
    browser.get("/")
    submit(browser, issue(Invitation(tenant=outsider.tenant, role="operator")), accept="")
    return f"account:{ana.pk}"


def test_a_form_left_open_acts_only_on_the_tenant_that_it_was_drawn_for(api, outsider, browser, in_both):
    left_open = form_of(browser, "/memories/") | {"text": "Likes jam"}

    submit(browser, SWITCH, tenant="acme")
    assert browser.post("/memories/", left_open).status_code == 403
    submit(browser, SWITCH, tenant="rival")
    browser.post("/memories/", left_open)

    assert (api.facts(in_both), texts(outsider.facts(in_both))) == ([], ["Likes jam"])
    assert submit(browser, SWITCH, tenant="default").status_code == 404


def test_a_form_of_a_tenant_that_was_left_does_not_fall_to_the_next(api, outsider, ana, browser, in_both):
    left_open = form_of(browser, "/memories/") | {"text": "Likes jam"}
    remove(ana, outsider.tenant)

    assert browser.post("/memories/", left_open).status_code == 403
    assert browser.get("/").context["visit"].actor.tenant_id == api.tenant.pk
    assert browser.post("/memories/", left_open).status_code == 403
    submit(browser, "/memories/", text="Likes tea")

    assert texts(api.facts(in_both)) == ["Likes tea"]


def test_the_admin_follows_the_switch_with_the_role_held_there(outsider, browser, in_both):
    assert "Recallery · rival" in browser.get("/admin/").text

    submit(browser, SWITCH, tenant="acme")

    assert browser.get("/admin/", follow=True).redirect_chain[-1][0] == f"{SWITCH}?next=admin"
    assert submit(browser, SWITCH, tenant="rival", next="admin").url == "/admin/"


def test_a_removed_member_is_invited_back_and_finds_their_memory(api, ana, browser):
    submit(browser, "/memories/", text="Likes jam")
    remove(ana, api.tenant)
    link = issue(Invitation(tenant=api.tenant))
    assert "Sign in to accept" in browser.get(link).text

    assert submit(browser, "/accounts/login/", username="ana", password="right", next=link).url == link
    submit(browser, link, accept="")

    assert "Likes jam" in browser.get("/memories/").text
    assert browser.get(link).status_code == 404


def test_an_invitation_raises_a_role_but_never_lowers_it(api, ana, browser):
    submit(browser, issue(Invitation(tenant=api.tenant, role="operator")), accept="")
    lower = issue(Invitation(tenant=api.tenant, role="member"))

    assert submit(browser, lower, accept="").status_code == 409
    assert (roles(ana), Client().get(lower).status_code) == ({"acme": "operator"}, 200)


def test_a_reset_lifts_the_pause_at_every_address(ana, member):
    elsewhere = Client(REMOTE_ADDR="192.0.2.1")
    tries = [elsewhere.post("/accounts/login/", {"username": "ana", "password": "wrong"}) for _ in range(6)]
    assert tries[-1].status_code == 429
    with all_tenants("sweep"):
        link = reset_path(Membership.objects.get(account=ana), by=member("op", "operator"))

    choose_password(link)

    assert elsewhere.post("/accounts/login/", {"username": "ana", "password": "a new pass phrase"}).status_code == 302
    assert not signs_in("ana", "right")
