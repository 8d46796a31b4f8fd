import pytest
from django.contrib.auth.models import User

from agents.models import Membership
from agents.scope import tenant_scope


@pytest.fixture
def member(api):
    def create(name, **flags):
        account = User.objects.create_user(name, **flags)
        with tenant_scope(api.tenant.pk):
            Membership.objects.create(tenant=api.tenant, account=account)
        return account

    return create
