import pytest
from django.contrib.auth.models import User

from agents.models import Membership
from agents.scope import all_tenants


@pytest.fixture
def member(api):
    def create(name, role="member", tenant=None, **flags):
        account = User.objects.create_user(name, **flags)
        with all_tenants("sweep"):
            Membership.objects.create(tenant=tenant or api.tenant, account=account, role=role)
        return account

    return create


@pytest.fixture
def me(member, client):
    """The id under which the signed-in member is remembered."""
    client.force_login(account := member("ana"))
    return f"account:{account.pk}"
