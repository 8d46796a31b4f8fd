import re

import pytest
from django.contrib.auth.models import User
from django.test import Client

from agents.access.accounts import first_owner_path
from agents.models import Membership
from agents.scope import all_tenants

FORM = {"username": "owner", "password1": "a long pass phrase", "password2": "a long pass phrase"}


def test_pages_redirect_to_sign_in_before_an_owner_exists(database, client):
    response = client.get("/", follow=True)

    assert response.redirect_chain == [("/accounts/login/", 302)]
    assert b"/setup/" not in response.content
    assert not User.objects.exists()


def test_the_link_makes_one_owner_and_then_stops_working(database, client):
    link = first_owner_path()
    assert client.post(link, FORM | {"password1": "123", "password2": "123"}).status_code == 200
    assert client.post(link[:-3] + "/", FORM).status_code == 404

    assert client.post(link, FORM, follow=True).redirect_chain == [("/", 302)]

    assert client.post(link, FORM | {"username": "second"}).status_code == 404
    assert [(account.username, account.is_superuser) for account in User.objects.all()] == [("owner", True)]
    assert first_owner_path() is None


def test_an_account_with_no_tenant_is_told_so(database, client):
    client.force_login(User.objects.create_user("drifter"))

    assert client.get("/").status_code == 403


def signs_in(name, password):
    return Client().post("/accounts/login/", {"username": name, "password": password}).status_code == 302


def secret_in(response):
    return re.search(r'id="secret"[^>]*>([^<]+)', response.content.decode())[1]


@pytest.mark.parametrize("page", ["/accounts/login/", "/admin/login/"])
def test_guessing_is_throttled_for_that_address_only(member, client, page):
    member("ana", "operator", password="right")
    for _ in range(5):
        client.post(page, {"username": "ana", "password": "wrong"})

    assert b"Too many attempts" in client.post(page, {"username": "ana", "password": "right"}).content
    assert client.post(page, {"username": "ana", "password": "right"}, REMOTE_ADDR="192.0.2.1").status_code == 302


def test_sign_up_is_off_unless_enabled(member, client, settings):
    member("root", is_superuser=True)
    assert client.post("/accounts/signup/", FORM).status_code == 404
    settings.SIGN_UP = True

    client.post("/accounts/signup/", FORM)

    assert (client.get("/").status_code, client.get("/admin/").status_code) == (200, 302)


def test_an_invitation_admits_one_person_in_a_role_that_the_operator_may_grant(api, member, client):
    client.force_login(member("op", "operator"))
    assert (
        b"errorlist" in client.post("/admin/agents/invitation/add/", {"tenant": api.tenant.pk, "role": "owner"}).content
    )
    link = secret_in(client.post("/admin/agents/invitation/add/", {"tenant": api.tenant.pk, "role": "member"}))

    (guest := Client()).post(link, FORM)

    assert guest.get("/").context["visit"].actor.tenant_id == api.tenant.pk
    assert Client().post(link, FORM | {"username": "second"}).status_code == 404


def choose_password(link):
    guest = Client()
    guest.post(guest.get(link).url, {"new_password1": "a new pass phrase", "new_password2": "a new pass phrase"})


def test_a_password_is_reset_by_mail_where_that_is_configured(member, client, settings, mailoutbox):
    member("ana", email="ana@example.invalid", password="old")
    assert b"Ask one of its operators" in client.get("/accounts/password_reset/").content
    settings.EMAIL_URL = "smtp://configured"

    client.post("/accounts/password_reset/", {"email": "ana@example.invalid"})
    choose_password(re.search(r"http\S+", mailoutbox[0].body)[0])

    assert signs_in("ana", "a new pass phrase")


def test_an_operator_resets_only_accounts_that_reach_no_further(member, client, outsider):
    client.force_login(member("op", "operator"))
    others = [member("boss", "owner"), member("root", is_superuser=True), member("both")]
    with all_tenants("sweep"):
        Membership.objects.create(tenant=outsider.tenant, account=others[-1])

    def ask(account):
        with all_tenants("sweep"):
            chosen = Membership.objects.filter(account=account).earliest("pk").pk
        return client.post(
            "/admin/agents/membership/", {"action": "make_reset_link", "_selected_action": chosen}, follow=True
        )

    choose_password(secret_in(ask(member("ana"))))

    assert signs_in("ana", "a new pass phrase")
    assert all(b"reaches further" in ask(account).content for account in others)


def test_a_password_can_be_changed(member, client):
    client.force_login(member("ana", password="old"))

    client.post(
        "/accounts/password_change/",
        {"old_password": "old", "new_password1": "a new pass phrase", "new_password2": "a new pass phrase"},
    )

    assert signs_in("ana", "a new pass phrase")
