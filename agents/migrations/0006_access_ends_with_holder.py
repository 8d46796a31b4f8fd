"""Records who holds each key, invitation, reset link and webhook, and ends them with their holder's access."""

import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

FUNCTIONS = """
-- What an account has made as an operator: in one tenant, or with NULL in all.
CREATE FUNCTION recallery_end_held_access(account integer, tenant bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Waits for a key that is being made in the account's name, so that the statements below see it.
    PERFORM FROM auth_user WHERE id = account FOR NO KEY UPDATE;
    UPDATE agents_apikey SET revoked_at = now()
        WHERE holder_id = account AND tenant_id = coalesce(tenant, tenant_id) AND revoked_at IS NULL;
    UPDATE agents_webhook SET enabled = false WHERE holder_id = account AND tenant_id = coalesce(tenant, tenant_id);
    UPDATE agents_membership SET reset_by_id = NULL
        WHERE reset_by_id = account AND tenant_id = coalesce(tenant, tenant_id);
    DELETE FROM agents_invitation WHERE holder_id = account AND tenant_id = coalesce(tenant, tenant_id);
END $$;

-- The keys and portal links that reach an account's own memory in a tenant, and a link to reset its password.
CREATE FUNCTION recallery_end_own_access(account integer, tenant bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    person bigint;
BEGIN
    FOR person IN UPDATE agents_enduser SET access_ended_at = clock_timestamp()
        WHERE tenant_id = tenant AND (account_id = account OR external_id = 'account:' || account) RETURNING id
    LOOP
        UPDATE agents_apikey SET revoked_at = now() WHERE end_user_id = person AND revoked_at IS NULL;
    END LOOP;
    UPDATE agents_membership SET reset_by_id = NULL WHERE account_id = account AND tenant_id = tenant;
    UPDATE agents_tenant SET former_members = former_members || account
        WHERE id = tenant AND account <> ALL(former_members);
END $$;

CREATE FUNCTION recallery_membership_changed() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    roles constant text[] := ARRAY['member', 'operator', 'owner'];
    has_left constant boolean := (NEW.account_id, NEW.tenant_id) IS DISTINCT FROM (OLD.account_id, OLD.tenant_id);
    scope constant text := coalesce(current_setting('recallery.all_tenants', true), '');
BEGIN
    PERFORM set_config('recallery.all_tenants', 'ending access', true);
    IF has_left OR coalesce(array_position(roles, NEW.role::text), 0) < array_position(roles, OLD.role::text) THEN
        PERFORM recallery_end_held_access(OLD.account_id, OLD.tenant_id);
    END IF;
    IF has_left THEN
        PERFORM recallery_end_own_access(OLD.account_id, OLD.tenant_id);
        DELETE FROM django_session WHERE account_id = OLD.account_id
            AND NOT EXISTS (SELECT FROM agents_membership WHERE account_id = OLD.account_id)
            AND NOT EXISTS (SELECT FROM auth_user WHERE id = OLD.account_id AND is_superuser);
    END IF;
    PERFORM set_config('recallery.all_tenants', scope, true);
    RETURN NULL;
END $$;

CREATE FUNCTION recallery_account_reduced() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    is_shut_out constant boolean := TG_OP = 'DELETE' OR NOT NEW.is_active;
    scope constant text := coalesce(current_setting('recallery.all_tenants', true), '');
BEGIN
    PERFORM set_config('recallery.all_tenants', 'ending access', true);
    PERFORM recallery_end_held_access(OLD.id, NULL);
    -- A superuser may have a memory in a tenant without being a member of it.
    PERFORM recallery_end_own_access(OLD.id, tenant_id) FROM (
        SELECT tenant_id FROM agents_membership WHERE account_id = OLD.id AND is_shut_out
        UNION (SELECT tenant_id FROM agents_enduser WHERE account_id = OLD.id
               EXCEPT SELECT tenant_id FROM agents_membership WHERE account_id = OLD.id)
    ) closed;
    DELETE FROM django_session WHERE account_id = OLD.id
        AND (is_shut_out OR NOT EXISTS (SELECT FROM agents_membership WHERE account_id = OLD.id));
    IF TG_OP = 'DELETE' THEN
        UPDATE agents_apikey SET holder_id = NULL WHERE holder_id = OLD.id;
        UPDATE agents_webhook SET holder_id = NULL WHERE holder_id = OLD.id;
        -- Django does these two as well, but only for the rows that its scope shows.
        UPDATE agents_enduser SET account_id = NULL WHERE account_id = OLD.id;
        DELETE FROM agents_membership WHERE account_id = OLD.id;
    END IF;
    PERFORM set_config('recallery.all_tenants', scope, true);
    RETURN NULL;
END $$;

CREATE TRIGGER end_access AFTER DELETE OR UPDATE OF role, account_id, tenant_id ON agents_membership
    FOR EACH ROW EXECUTE FUNCTION recallery_membership_changed();
CREATE TRIGGER end_access_on_delete AFTER DELETE ON auth_user
    FOR EACH ROW EXECUTE FUNCTION recallery_account_reduced();
CREATE TRIGGER end_access_on_update AFTER UPDATE ON auth_user
    FOR EACH ROW WHEN (NEW.is_active < OLD.is_active OR NEW.is_superuser < OLD.is_superuser)
    EXECUTE FUNCTION recallery_account_reduced();
"""
DROP_FUNCTIONS = """
DROP FUNCTION recallery_account_reduced, recallery_membership_changed, recallery_end_own_access,
    recallery_end_held_access CASCADE
"""


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0005_integrations"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("sessions", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="apikey",
            name="holder",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="origin",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="agents.apikey",
            ),
        ),
        migrations.AddField(
            model_name="enduser",
            name="access_ended_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="invitation",
            name="holder",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="reset_by",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="tenant",
            name="former_members",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.IntegerField(), default=list, editable=False, size=None
            ),
        ),
        # Empty for the tenants that exist: nothing says that the key now in use is theirs.
        migrations.AddField(
            model_name="tenant",
            name="secret_key_marks",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(), default=list, editable=False, size=None
            ),
        ),
        migrations.AddField(
            model_name="webhook",
            name="holder",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.RunSQL(
            ["ALTER TABLE django_session ADD account_id integer", "CREATE INDEX ON django_session (account_id)"],
            "ALTER TABLE django_session DROP account_id",
        ),
        migrations.RunSQL([FUNCTIONS], [DROP_FUNCTIONS]),
    ]
