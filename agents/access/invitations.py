"""Links that let one person join a tenant."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from agents.access.keys import digest_of, new_secret
from agents.errors import NotFound
from agents.models import Invitation, Membership
from agents.scope import all_tenants, tenant_scope

LIFE = timedelta(days=7)
GONE = "This invitation is wrong, used or expired. Ask for a new one."


def issue(invitation: Invitation) -> str:
    """Saves it, and returns the path of its link, which is not kept."""
    token = new_secret()
    invitation.digest, invitation.expires_at = digest_of(token), timezone.now() + LIFE
    with tenant_scope(invitation.tenant_id):
        invitation.save()
    return reverse("join", args=[token])


def find(token: str) -> Invitation:
    with all_tenants("key look-up"):
        found = Invitation.objects.filter(digest=digest_of(token), expires_at__gt=timezone.now()).first()
    if found is None:
        raise NotFound(GONE)
    return found


def accept(token: str, account: User) -> None:
    invitation = find(token)
    with tenant_scope(invitation.tenant_id):
        if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:  # someone else was quicker
            raise NotFound(GONE)
        account.save()
        Membership.objects.create(tenant_id=invitation.tenant_id, account=account, role=invitation.role)
