"""What was made before holders were recorded gets its holder, and ends if they have already left."""

from importlib import import_module

from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection

from agents.access.invitations import issue
from agents.models import Invitation
from tests.agents.access.test_leaving import EVERYTHING, OWN, Leaver, opens, remove_by_sql, works

# Nothing recorded which key made these, so they stay, with no holder.
UNTRACEABLE = {"child", "grandchild", "link", "webhook"}
AS_RELEASED = """
    UPDATE agents_apikey SET holder_id = NULL, origin_id = NULL; UPDATE agents_invitation SET holder_id = NULL;
    UPDATE agents_webhook SET holder_id = NULL; UPDATE agents_membership SET reset_by_id = NULL;
    UPDATE django_session SET account_id = NULL
"""


def test_holders_are_found_in_the_admins_log(api, member, embedded_database):
    stayer, removed, demoted, inactive = (Leaver(api, member, name) for name in ("sam", "rita", "dan", "ida"))
    of_a_deleted_account = issue(Invitation(tenant=api.tenant))
    embedded_database.execute(  # this connection fires no triggers
        f"""{AS_RELEASED};
        DELETE FROM agents_membership WHERE account_id = {removed.account.pk};
        UPDATE agents_membership SET role = 'member' WHERE account_id = {demoted.account.pk};
        UPDATE auth_user SET is_active = false WHERE id = {inactive.account.pk}"""
    )

    with connection.schema_editor() as editor:
        import_module("agents.migrations.0007_holders_of_existing_access").find_holders(apps, editor)

    assert (stayer.left(), demoted.left()) == (EVERYTHING - {"reset"}, OWN | UNTRACEABLE)
    assert removed.left() == inactive.left() == UNTRACEABLE
    assert (works(api.key), opens(of_a_deleted_account)) == (True, False)
    remove_by_sql(None, stayer.account)
    assert stayer.left() == UNTRACEABLE
    api.ok("erase-tenant", tenant="acme")
    assert not User.objects.exists()
