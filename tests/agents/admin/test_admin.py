import re

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from agents.access.invitations import issue
from agents.access.keys import create_key
from agents.admin.agent_settings import AGENT_GROUPS
from agents.models import Agent, ApiKey, EndUser, Invitation, Tenant
from agents.runtime.usage import record_tokens
from agents.scope import all_tenants
from benchmarks.stub import Raw
from memory.models import ConsolidationRun, Decision, Memory
from tests.support import tables_holding

OUR_MODELS = [model for model in apps.get_models() if model._meta.app_label in ("agents", "memory", "chat")]


def address(model, view, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=args)


def fill(api, member, word):
    """A row in every table, with the word wherever text goes."""
    api.ok("agents", name=f"{word}-agent")
    api.ok("webhooks", url=f"https://{word}.example/hook")
    api.ok("chat", user=word, session=word, message=f"Remember that I like <b>{word}</b>")
    api.learn("I live in Porto.", user=word)
    api.learn(f"I moved to {word.title()}.", user=word)
    api.ok("scratchpad", user=word, session=word, key=word, value=1)
    api.ok("tool-runs", user=word, task_type=word, tools=["boil"], success=True, duration_ms=5, id="1")
    api.delete(f"memories/{api.remember('Plays chess', user=word)['id']}")
    api.ok("spaces", name=f"{word}-team", members=[word])
    api.learn(f"We deploy {word} on Fridays.", user=word, space=f"{word}-team")
    api.ok("erase", user="gone", reference=word)
    api.upload("[{}]", user=word)
    api.upload(word, user=word, wait=False)
    call_command("decay", f"--tenant={api.tenant}")
    record_tokens(api.tenant.pk, 1)
    create_key(api.tenant, name=word, user=word)
    issue(Invitation(tenant=api.tenant))
    member(word, tenant=api.tenant)


def first(model, tenant):
    with all_tenants("superuser admin"):
        return tenant if model is Tenant else model.objects.filter(tenant=tenant).earliest("pk")


@pytest.mark.slow
def test_a_superuser_can_list_and_open_every_model(api, member, client):
    fill(api, member, "tea")
    client.force_login(member("root", is_superuser=True))

    for model in OUR_MODELS:
        assert admin.site.is_registered(model)
        for page in (
            client.get(address(model, "changelist")),
            client.get(address(model, "change", first(model, api.tenant).pk)),
        ):
            assert page.status_code == 200, model
            assert b"<b>tea" not in page.content


@pytest.mark.slow
def test_an_operator_finds_nothing_of_another_tenant_anywhere(api, outsider, member, operator):
    fill(api, member, "tea")
    fill(outsider, member, "quokka")
    known = outsider.facts("quokka")
    pages = [
        operator.get("/admin/"),
        operator.post(
            "/admin/playground/", {"user": first(EndUser, outsider.tenant).pk, "agent": "default", "query": "like"}
        ),
    ]

    for model, model_admin in admin.site._registry.items():
        listed = address(model, "changelist")
        if model not in OUR_MODELS:
            assert operator.get(listed).status_code == 403, model
            continue
        theirs, own = first(model, outsider.tenant).pk, first(model, api.tenant).pk
        pages += [
            operator.get(listed),
            operator.get(address(model, "add")),
            operator.get(address(model, "change", own)),
        ]
        assert [page.status_code for page in pages[-3::2]] == [200, 200], model
        pages += [operator.get(listed, {"tenant__id__exact": outsider.tenant.pk})]
        pages += [operator.get(address(model, view, theirs), follow=True) for view in ("change", "history", "delete")]
        pages += [operator.post(address(model, "delete", theirs), {"post": "yes"})]
        for action in ["delete_selected", *(model_admin.actions or ())]:
            pages += [operator.post(listed, {"action": action, "_selected_action": theirs, "post": "yes"})]
        for field in model._meta.fields:
            if field.is_relation:
                pages += [
                    operator.get(
                        "/admin/autocomplete/",
                        {
                            "app_label": model._meta.app_label,
                            "model_name": model._meta.model_name,
                            "field_name": field.name,
                        },
                    )
                ]
        assert first(model, outsider.tenant).pk == theirs

    assert not [page.request["PATH_INFO"] for page in pages if re.search(rb"quokka|rival", page.content, re.I)]
    assert (
        operator.post(f"/admin/memory/consolidationrun/{first(ConsolidationRun, outsider.tenant).pk}/undo/").status_code
        == 404
    )
    for model, step in ((Decision, "undo"), (EndUser, "export")):
        theirs = f"{address(model, 'changelist')}{first(model, outsider.tenant).pk}/{step}/"
        assert operator.post(theirs, {"format": "json"}).status_code == 404
    assert (
        b"errorlist" in operator.post(address(ApiKey, "add"), {"tenant": outsider.tenant.pk, "scopes": "read"}).content
    )
    assert outsider.facts("quokka") == known


@pytest.mark.slow
def test_lists_take_a_constant_number_of_queries(api, member, client):
    client.force_login(member("root", is_superuser=True))

    def queries(model):
        with CaptureQueriesContext(connection) as captured:
            client.get(address(model, "changelist"))
        return len(captured)

    fill(api, member, "tea")
    few = {model: queries(model) for model in OUR_MODELS}
    fill(api, member, "jam")

    assert {model: queries(model) for model in OUR_MODELS} == few


def test_an_edit_is_embedded_and_audited_and_a_deletion_forgets(api, operator):
    api.learn("I own a quokka.")
    with all_tenants("sweep"):
        key = Memory.objects.get(kind="semantic").pk

    operator.post(address(Memory, "change", key), {"text": "I play the cello", "kind": "semantic", "importance": 0.6})

    [found] = api.recall("musical instrument", kinds=["semantic"], min_score=0.2)
    assert api.get(f"memories/{found['id']}/history").json()["decisions"][-1]["previous_text"] == "I own a quokka."
    assert b"Words: I own a quokka." in operator.get(address(Memory, "delete", key)).content
    operator.post(address(Memory, "delete", key), {"post": "yes"})
    assert tables_holding("quokka") == tables_holding("cello") == []


def test_a_refused_edit_stays_in_its_form_and_is_not_reported_as_saved(api, operator):
    api.remember("Likes tea")
    api.remember("Plays chess")

    page = operator.post(
        address(Memory, "change", first(Memory, api.tenant).pk),
        {"text": "Plays chess", "kind": "semantic", "importance": 0.6},
        follow=True,
    )

    form = page.context["adminform"].form
    assert ("already says this" in str(form.errors), form["text"].value()) == (True, "Plays chess")
    assert (list(page.context["messages"]), LogEntry.objects.count()) == ([], 0)


def test_deleting_a_user_erases_them_from_the_admins_log_too(api, operator):
    api.remember("Likes tea", user="person-qv41")
    key = first(EndUser, api.tenant).pk
    operator.post(address(EndUser, "change", key), {"time_zone": "Europe/Oslo"})
    assert api.get("users/person-qv41").json()["time_zone"] == "Europe/Oslo"

    operator.post(address(EndUser, "changelist"), {"action": "delete_selected", "_selected_action": key, "post": "yes"})

    assert tables_holding("person-qv41") == []


def test_a_key_is_shown_once_and_can_be_revoked(api, operator):
    page = operator.post(address(ApiKey, "add"), {"tenant": api.tenant.pk, "scopes": ["read"], "name": "app"})
    api.key = re.search(r">(rcl_[^<]{30,})<", page.content.decode())[1]
    assert (api.get("users").status_code, api.post("users", id="a").status_code, tables_holding(api.key)) == (
        200,
        403,
        [],
    )

    revoking = {"action": "revoke", "_selected_action": 0, "select_across": 1}
    assert "Revoke these keys?" in operator.post(address(ApiKey, "changelist"), revoking).text
    assert api.get("users").status_code == 200
    operator.post(address(ApiKey, "changelist"), revoking | {"post": "yes"})

    assert api.get("users").status_code == 401


def test_every_setting_of_an_agent_is_grouped_and_explained():
    settings = [
        field
        for field in Agent._meta.fields
        if field.name not in ("id", "tenant", "name", "created_at", "sealed_provider_key")
    ]

    assert set(" ".join(AGENT_GROUPS.values()).split()) == {
        "provider_key",
        "remove_provider_key",
        *(field.name for field in settings),
    }
    assert [field.name for field in settings if not field.help_text] == []


@pytest.mark.parametrize(
    ("answer", "report"), [("Ready.", "scripted answered in"), (Raw({}, 401), "Check the API key")]
)
def test_the_connection_can_be_tested(api, operator, model, answer, report):
    model.chat = answer

    page = operator.post(
        address(Agent, "changelist"),
        {"action": "test_connection", "_selected_action": first(Agent, api.tenant).pk},
        follow=True,
    )

    assert report in page.content.decode()


def test_the_playground_shows_signals_and_the_prompt_and_counts_no_use(api, operator):
    api.remember("Keeps bees")

    page = operator.post(
        "/admin/playground/", {"user": first(EndUser, api.tenant).pk, "agent": "default", "query": "bees"}
    )

    assert page.context["prompt"] == api.ok("context", user="a", query="bees")["messages"]
    assert sum(part.width for part in page.context["results"][0]["breakdown"].parts) > 150
    assert api.facts()[0]["access_count"] == 1


def test_a_failed_run_shows_on_the_dashboard_and_can_be_retried(api, operator, model):
    model.chat = Raw({}, 401)
    api.learn("I keep bees.")
    assert operator.get("/admin/").context["failed"] == 1

    operator.post(f"/admin/memory/consolidationrun/{first(ConsolidationRun, api.tenant).pk}/retry/")

    assert [operator.get("/admin/").context[name] for name in ("failed", "memories")] == [0, 1]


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

    assert (
        client.post(
            page, form | {"weights": "", "categories": "", "retention_days": "", "provider_key": ""}
        ).status_code
        == 302
    )


def test_only_an_owner_makes_a_key_that_can_erase_the_tenant(api, member, client):
    for role, is_made in (("operator", False), ("owner", True)):
        client.force_login(member(f"an-{role}", role))
        page = client.post(address(ApiKey, "add"), {"tenant": api.tenant.pk, "scopes": ["erase", "admin"]})
        assert ("New API key" in page.text) == is_made


def test_an_account_is_not_deleted_before_its_memory(api, member, client, me):
    client.post("/memories/", {"text": "I keep ferrets."})
    client.force_login(member("root", is_superuser=True))
    deleting = f"/admin/auth/user/{me.partition(':')[2]}/delete/"

    assert "First erase" in client.post(deleting, {"post": "yes"}).text
    api.ok("erase", user=me)
    assert client.post(deleting, {"post": "yes"}).status_code == 302
