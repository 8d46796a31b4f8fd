"""People who sign in: the first owner, and the end user behind each account."""

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.core import signing
from django.urls import reverse

from agents.access.actor import Actor
from agents.access.directory import ensure_user
from agents.access.tenants import DEFAULT_TENANT, ensure_tenant
from agents.errors import Forbidden, NotFound
from agents.models import EndUser, Membership, Permission, Tenant
from agents.scope import all_tenants, tenant_scope

LINK_SECONDS = 24 * 60 * 60


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="first-owner", sep=".")


def _has_owner() -> bool:
    return User.objects.filter(is_superuser=True).exists()


def first_owner_path() -> str | None:
    return None if _has_owner() else reverse("set-up", args=[_signer().sign("owner")])


def check_first_owner_token(token: str) -> None:
    try:
        _signer().unsign(token, max_age=LINK_SECONDS)
    except signing.BadSignature as error:
        raise NotFound("This link is wrong or has expired. Restart Recallery to print a new one.") from error
    if _has_owner():
        raise NotFound("This link has been used. Sign in instead.")


def create_first_owner(token: str, account: User) -> None:
    tenant = ensure_tenant(DEFAULT_TENANT)
    with tenant_scope(tenant.pk):
        # Of two people who submit the link at once, the second must find the first.
        Tenant.objects.select_for_update(no_key=True).get(pk=tenant.pk)
        check_first_owner_token(token)
        account.is_staff = account.is_superuser = True
        account.save()
        Membership.objects.create(tenant=tenant, account=account, role=Membership.Role.OWNER)


def actor_for_account(account: User, tenant_id: int | None) -> Actor:
    """A signed-in person reaches their own memory and nobody else's, whatever their role.

    A superuser who is not a member of that tenant has theirs in the default one.
    """
    membership = next((one for one in memberships_of(account) if one.tenant_id == tenant_id), None)
    if membership is None and not account.is_superuser:
        raise Forbidden("Your account belongs to no organisation. Ask an operator for an invitation.")
    tenant_id = membership.tenant_id if membership else ensure_tenant(DEFAULT_TENANT).pk
    label = f"account {account.pk}"
    with tenant_scope(tenant_id):
        user = EndUser.objects.filter(tenant_id=tenant_id, account=account).first()
        if user is None:
            # By number, not by name: a new account must not inherit the memory of a deleted namesake.
            user = ensure_user(Actor(tenant_id, label), f"account:{account.pk}")
            user.account = account
            user.save()
    return Actor(
        tenant_id, label, frozenset({Permission.READ, Permission.WRITE, Permission.ERASE}), user=user.external_id
    )


def check_sign_up() -> None:
    if not settings.SIGN_UP or not _has_owner():
        raise NotFound("Signing up is turned off here. Ask an operator for an invitation.")


def sign_up(account: User) -> None:
    check_sign_up()
    tenant = ensure_tenant(DEFAULT_TENANT)
    with tenant_scope(tenant.pk):
        account.save()
        Membership.objects.create(tenant=tenant, account=account)


def memberships_of(account: User | AnonymousUser) -> list[Membership]:
    """The earliest first. A deactivated account has none."""
    if not account.is_active:
        return []
    with all_tenants("tenant look-up"):
        return list(Membership.objects.filter(account=account.pk).select_related("tenant").order_by("pk"))


def operator_memberships(account: User | AnonymousUser) -> list[Membership]:
    """Those by which an account may use the admin."""
    return [membership for membership in memberships_of(account) if membership.operates]
