"""Finds the holders of what was made before holders were recorded, and ends what those who have left still hold."""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations

# The admin's log says who added a row. It cannot say which key made another, or a webhook.
FIND_HOLDERS = """
    UPDATE agents_{0} held SET holder_id = log.user_id
    FROM django_admin_log log JOIN django_content_type kind ON kind.id = log.content_type_id
    WHERE (kind.app_label, kind.model, log.action_flag, log.object_id) = ('agents', '{0}', 1, held.id::text)
"""
# Whether the holder could still make the row, given whether it takes an owner.
STILL_ALLOWED = """EXISTS (
    SELECT FROM auth_user account
    LEFT JOIN agents_membership own ON own.account_id = account.id AND own.tenant_id = held.tenant_id
    WHERE account.id = held.holder_id AND is_active
        AND (is_superuser OR own.role = 'owner' OR (own.role = 'operator' AND NOT ({})))
)"""
ERASES_TENANT = "held.scopes @> '{erase,admin}' AND held.agent_id IS NULL AND held.end_user_id IS NULL"
END_KEYS = f"""
    UPDATE agents_apikey held SET revoked_at = now()
    WHERE revoked_at IS NULL AND holder_id IS NOT NULL AND NOT {STILL_ALLOWED.format(ERASES_TENANT)}
"""
# Only the admin makes invitations, so one with no holder was made by an account that has been deleted.
END_INVITATIONS = f"""
    UPDATE agents_invitation held SET expires_at = now()
    WHERE expires_at > now() AND NOT {STILL_ALLOWED.format("held.role <> 'member'")}
"""
END_OWN_ACCESS = """
    SELECT recallery_end_own_access(account_id, tenant_id) FROM (
        SELECT account_id, tenant_id FROM agents_enduser person JOIN auth_user account ON account.id = account_id
        WHERE NOT is_active OR NOT (is_superuser OR EXISTS (
            SELECT FROM agents_membership WHERE account_id = account.id AND tenant_id = person.tenant_id
        ))
    ) gone
"""
END_SIGN_INS = """
    DELETE FROM django_session WHERE NOT EXISTS (
        SELECT FROM auth_user account WHERE account.id = django_session.account_id AND is_active
            AND (is_superuser OR EXISTS (SELECT FROM agents_membership WHERE account_id = account.id))
    )
"""


def find_holders(apps: Any, editor: Any) -> None:
    with editor.connection.cursor() as cursor:
        cursor.execute("SELECT set_config('recallery.all_tenants', 'migration', true)")
        for session in apps.get_model("sessions", "Session").objects.all():
            account = SessionStore().decode(session.session_data).get(SESSION_KEY)
            cursor.execute("UPDATE django_session SET account_id = %s WHERE session_key = %s", [account, session.pk])
        for model in ("apikey", "invitation"):
            cursor.execute(FIND_HOLDERS.format(model))
        for statement in (END_KEYS, END_INVITATIONS, END_OWN_ACCESS, END_SIGN_INS):
            cursor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0006_access_ends_with_holder"),
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]

    operations = [migrations.RunPython(find_holders, migrations.RunPython.noop)]
