"""Links that let one person join a tenant."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from agents.access.accounts import memberships_of
from agents.access.holders import lock_account
from agents.access.keys import digest_of, new_secret
from agents.errors import Conflict, NotFound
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
    live = Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("tenant")
    with all_tenants("key look-up"):
        found = live.filter(digest=digest_of(token)).first()
    if found is None:
        raise NotFound(GONE)
    return found


def adds_nothing(invitation: Invitation, account: User) -> bool:
    """Whether the account has that role there already, or a higher."""
    return any(
        one.tenant_id == invitation.tenant_id and one.reaches(invitation.role) for one in memberships_of(account)
    )


def accept(token: str, account: User) -> None:
    """For an unsaved account, or one that exists. Someone who comes back finds their memory, but not their keys."""
    invitation = find(token)
    with tenant_scope(invitation.tenant_id):
        if account.pk is None:
            account.save()
        elif adds_nothing(invitation, lock_account(account)):
            raise Conflict("Your account is in that organisation already. The link is still good for someone else.")
        if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:  # someone else was quicker
            raise NotFound(GONE)
        Membership.objects.update_or_create(
            tenant_id=invitation.tenant_id, account=account, defaults={"role": invitation.role}
        )
