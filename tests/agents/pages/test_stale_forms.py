"""A form that was left open does not overwrite what has changed since."""

import pytest
from django.contrib.auth.models import User

from agents.access.actor import Actor
from agents.errors import Conflict
from agents.models import Agent, EndUser, Membership, Tenant, Webhook
from agents.scope import all_tenants
from memory.editing.revising import revise_memory
from memory.models import Memory
from tests.memory.decay.test_decay import decay


def filled(page):
    """What a browser would send for the page's form."""
    form = page.context["adminform"].form if "adminform" in page.context else page.context["form"]
    assert b'name="shown"' in page.content
    values = {field.html_name: field.value() for field in form}
    for name in ("expires_at", "date_joined"):
        if moment := values.pop(name, None):
            values |= {f"{name}_0": f"{moment:%Y-%m-%d}", f"{name}_1": f"{moment:%H:%M:%S}"}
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


@pytest.mark.parametrize(
    ("model", "newer"),
    [
        (Agent, {"retention_days": 9, "weights": {"recency": 0.1}, "categories": ["bees"], "mask_secrets": False}),
        (Membership, {"role": "member"}),
        (User, {"is_active": False}),
        (Webhook, {"enabled": False}),
    ],
)
def test_an_open_form_does_not_restore_older_settings_or_access(api, client, operator, member, model, newer):
    member("olga", "operator")
    api.ok("webhooks", url="https://example.invalid/hook")
    with all_tenants("sweep"):
        row = model.objects.filter(pk=model.objects.latest("pk").pk)
        address = f"/admin/{model._meta.app_label}/{model._meta.model_name}/{row.get().pk}/change/"
    form = filled(client.get(address))
    with all_tenants("sweep"):
        row.update(**newer)

    assert client.post(address, form).status_code == 302

    with all_tenants("sweep"):
        assert row.values(*newer).get() == newer


def test_a_provider_key_is_not_saved_for_an_address_that_its_author_never_saw(api, client, operator):
    with all_tenants("sweep"):
        address = f"/admin/agents/agent/{Agent.objects.get().pk}/change/"
    form = filled(client.get(address))
    api.patch("agents/default", provider_url="https://elsewhere.invalid/v1")

    assert b"Open it again" in client.post(address, form | {"provider_key": "mine"}).content

    with all_tenants("sweep"):
        assert Agent.objects.get().sealed_provider_key == ""


def test_a_form_for_a_new_row_saves_what_it_suggested(api, client, operator):
    form = filled(client.get("/admin/agents/agent/add/?name=coach"))

    client.post("/admin/agents/agent/add/", form)

    assert api.get("agents/coach").status_code == 200
