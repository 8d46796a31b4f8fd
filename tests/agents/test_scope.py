import pytest
from django.apps import apps
from django.core import checks
from django.db import DataError, ProgrammingError, connection

from agents.models import Agent, Tenant
from agents.scope import POLICY, all_tenants, read_once, running_once, tenant_scope
from tests.support import as_superuser

OUR_MODELS = [
    model
    for model in apps.get_models(include_auto_created=True)
    if model._meta.app_label in ("agents", "memory", "chat", "config")
]


def raw(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


@pytest.mark.parametrize("model", OUR_MODELS, ids=lambda model: model._meta.label)
def test_every_table_is_under_a_forced_tenant_policy(database, model):
    table = model._meta.db_table

    assert raw(f"SELECT relrowsecurity, relforcerowsecurity FROM pg_class WHERE relname = '{table}'") == [(True, True)]
    [(name, command, condition)] = raw(f"SELECT policyname, cmd, qual FROM pg_policies WHERE tablename = '{table}'")
    assert (name, command) == (POLICY, "ALL")
    assert condition.startswith("((id =" if model is Tenant else "((tenant_id =")


def test_sql_with_no_where_sees_only_the_current_tenant(api, outsider):
    api.say("Ours")
    outsider.say("Theirs")

    with tenant_scope(api.tenant.pk):
        assert raw("SELECT content FROM memory_message") == [("Ours",)]
        for model in OUR_MODELS:
            column = "id" if model is Tenant else "tenant_id"
            assert set(raw(f"SELECT {column} FROM {model._meta.db_table}")) <= {(api.tenant.pk,)}


def test_with_no_scope_there_are_no_rows_even_after_one_has_ended(api):
    api.say("Ours")
    assert read_once(api.tenant.pk, "SELECT content FROM memory_message", ()) == [("Ours",)]

    assert raw("SELECT content FROM memory_message") == []


def test_a_row_cannot_be_written_into_another_tenant(api, outsider):
    with pytest.raises(ProgrammingError, match="row-level security"), tenant_scope(api.tenant.pk):
        Agent.objects.create(tenant=outsider.tenant, name="planted")


def test_a_nested_scope_gives_way_to_the_outer_one(api, outsider):
    with tenant_scope(api.tenant.pk):
        with all_tenants("sweep"):
            assert Tenant.objects.count() == 2
        assert Tenant.objects.count() == 1
        with pytest.raises(KeyError), all_tenants("sweep"):
            raise KeyError
        assert Tenant.objects.count() == 1


def test_a_role_that_bypasses_policies_gets_a_warning(database):
    def warnings():
        return [message.id for message in checks.run_checks(databases=["default"])]

    assert warnings() == []
    with as_superuser() as superuser:
        superuser.execute("ALTER ROLE recallery BYPASSRLS")
        try:
            assert warnings() == ["agents.W001"]
        finally:
            superuser.execute("ALTER ROLE recallery NOBYPASSRLS")


RENAME = "UPDATE agents_agent SET system_prompt = %s RETURNING tenant_id"


def prompts():
    with all_tenants("sweep"):
        return dict(Agent.objects.values_list("tenant_id", "system_prompt"))


def test_a_statement_that_runs_beside_other_work_keeps_to_its_tenant(api, outsider):
    before = prompts()
    with running_once(api.tenant.pk, RENAME, ["Be brief."]) as found:
        assert found == []

    assert found[-1] == [(api.tenant.pk,)]
    assert prompts() == before | {api.tenant.pk: "Be brief."}
    assert raw("SELECT count(*) FROM agents_agent") == [(0,)]


def test_a_failure_on_either_side_leaves_the_connection_fit_and_unscoped(api):
    with pytest.raises(DataError), running_once(api.tenant.pk, "SELECT 1 / %s", [0]):
        pass
    with pytest.raises(KeyError), running_once(api.tenant.pk, "SELECT %s", [1]):
        raise KeyError

    assert raw("SELECT count(*) FROM agents_agent") == [(0,)]
