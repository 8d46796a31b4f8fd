"""A form that was left open does not overwrite what has changed since."""

import pytest

from agents.actor import Actor
from agents.errors import Conflict
from agents.models import EndUser, Tenant
from agents.scope import all_tenants
from memory.models import Memory
from memory.writes import revise_memory
from tests.life.test_decay import decay


def filled(page):
    """What a browser would send for the page's form."""
    form = page.context["adminform"].form if "adminform" in page.context else page.context["form"]
    assert b'name="shown"' in page.content
    values = {field.html_name: field.value() for field in form}
    if moment := values.pop("expires_at", None):
        values |= {"expires_at_0": f"{moment:%Y-%m-%d}", "expires_at_1": f"{moment:%H:%M:%S}"}
    return {name: value for name, value in values.items() if value is not None and value is not False}


@pytest.fixture
def operator(member, client):
    client.force_login(account := member("root", is_superuser=True, is_staff=True))
    return f"account:{account.pk}"


@pytest.fixture(params=["admin", "app"])
def editing(request, api, operator):
    """A memory's address in the API, and that of its form."""
    details = {"tags": ["home"], "metadata": {"n": 1}, "expires_at": "2999-01-01T10:00:00.5Z"}
    key = api.remember("Lives in Porto", operator, **details)["id"]
    with all_tenants("sweep"):
        in_admin = f"/admin/memory/memory/{Memory.objects.get().pk}/change/"
    return f"memories/{key}", in_admin if request.param == "admin" else f"/memories/{key}/"


def test_fields_that_were_left_alone_keep_their_newer_values(api, client, editing):
    memory, address = editing
    decay(300)
    form = filled(client.get(address))
    newer = {"text": "Lives in Graz", "pinned": True, "tags": ["city"], "metadata": {"n": 2}, "expires_at": None}
    api.patch(memory, **newer)

    assert client.post(address, form | {"category": "places"}).status_code == 302

    assert api.get(memory).json().items() >= (newer | {"category": "places", "importance": 0.6}).items()


def test_a_field_that_both_changed_is_saved_only_after_the_newer_value_was_shown(api, client, editing):
    memory, address = editing
    form = filled(client.get(address)) | {"text": "Lives in Braga"}
    api.patch(memory, text="Lives in Graz", category="places")

    refused = client.post(address, form)

    assert "is now: “Lives in Graz”" in refused.text
    assert api.get(memory).json()["text"] == "Lives in Graz"
    shown = (refused.context["adminform"].form if "admin" in address else refused.context["form"])["shown"].value()
    client.post(address, form | {"shown": shown})
    assert api.get(memory).json().items() >= {"text": "Lives in Braga", "category": "places"}.items()


def test_a_change_between_the_check_and_the_save_wins_too(api):
    key = api.remember("Lives in Graz")["id"]

    with pytest.raises(Conflict):
        revise_memory(Actor(api.tenant.pk, "test"), key, expected={"text": "Lives in Porto"}, text="Lives in Braga")

    assert api.facts()[0]["text"] == "Lives in Graz"


def test_an_open_user_form_does_not_resume_learning(api, client, operator):
    api.ok("users", id="a")
    with all_tenants("sweep"):
        address = f"/admin/agents/enduser/{EndUser.objects.get(external_id='a').pk}/change/"
    form = filled(client.get(address))
    api.patch("users/a", learning_paused=True)

    client.post(address, form | {"time_zone": "Europe/Vienna"})

    assert api.get("users/a").json().items() >= {"learning_paused": True, "time_zone": "Europe/Vienna"}.items()


def test_an_open_tenant_form_does_not_lift_a_newer_cap(api, client, operator):
    address = f"/admin/agents/tenant/{api.tenant.pk}/change/"
    form = filled(client.get(address))
    client.post(address, form | {"daily_token_cap": 500})

    assert client.post(address, form).status_code == 302

    with all_tenants("sweep"):
        assert Tenant.objects.get(pk=api.tenant.pk).daily_token_cap == 500
