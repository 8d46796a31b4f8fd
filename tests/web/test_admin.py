from django.apps import apps
from django.contrib import admin
from django.core.management import call_command
from django.urls import reverse

from agents.models import Agent
from agents.scope import all_tenants
from agents.usage import record_tokens

OUR_MODELS = [model for model in apps.get_models() if model._meta.app_label in ("agents", "memory", "chat")]


def address(model, view, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=args)


def test_a_superuser_can_list_and_open_every_model(api, member, client):
    api.ok("chat", user="a", message="Remember that I like <b>tea</b>")
    api.learn("I live in Porto.")
    api.learn("I moved to Graz.")
    api.ok("scratchpad", user="a", session="s", key="drink", value="<b>tea</b>")
    api.ok("tool-runs", user="a", task_type="brew", tools=["boil"], success=True, duration_ms=5, id="1")
    api.delete(f"memories/{api.remember('Plays chess')['id']}")
    api.request("POST", "imports", b"[{}]", user="a", wait=True)
    api.request("POST", "imports", b"Keeps bees", user="a")
    call_command("decay")
    record_tokens(api.tenant.pk, 1)
    client.force_login(member("root", is_staff=True, is_superuser=True))

    for model in OUR_MODELS:
        assert admin.site.is_registered(model)
        with all_tenants("superuser admin"):
            row = model.objects.first()
        for page in (client.get(address(model, "changelist")), client.get(address(model, "change", row.pk))):
            assert page.status_code == 200, model
            assert b"<b>tea" not in page.content


def test_other_staff_are_kept_out(member, client):
    client.force_login(member("clerk", is_staff=True))

    assert {client.get(address(model, "changelist")).status_code for model in OUR_MODELS} == {302}


def test_a_tenant_added_in_the_admin_has_its_default_agent(member, client):
    client.force_login(member("root", is_staff=True, is_superuser=True))

    client.post("/admin/agents/tenant/add/", {"name": "new"})

    with all_tenants("superuser admin"):
        assert Agent.objects.get(tenant__name="new").name == "default"


def test_an_agent_saves_with_its_weights_box_empty(member, client):
    client.force_login(member("root", is_staff=True, is_superuser=True))
    with all_tenants("superuser admin"):
        page = address(Agent, "change", Agent.objects.get().pk)
    form = {field.name: field.value() for field in client.get(page).context["adminform"].form}

    assert client.post(page, form | {"weights": "", "categories": "", "retention_days": ""}).status_code == 302
