"""Links that let someone choose a new password: sent by e-mail, or made by an operator."""

from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from agents.access.accounts import operator_memberships
from agents.access.holders import lock_account
from agents.errors import Forbidden
from agents.models import Membership
from agents.scope import all_tenants, tenant_scope


class ResetTokens(PasswordResetTokenGenerator):
    """Django's tokens, each valid only for the origin that made it."""

    def __init__(self, origin: str) -> None:
        super().__init__()
        self.key_salt = f"password reset by {origin}"


mailed_tokens = ResetTokens("mail")


def _tokens_of(membership: Membership) -> ResetTokens:
    return ResetTokens(f"account {membership.reset_by_id} for membership {membership.pk}")


def _may_reset(account: User, by: User) -> bool:
    """Whoever has the link can become that account, so it must reach no further than they do already."""
    if by.is_superuser:
        return True
    own = {one.tenant_id: one for one in operator_memberships(by)}
    if not own or account.is_superuser or account.is_staff:
        return False
    with all_tenants("tenant look-up"):
        theirs = list(Membership.objects.filter(account=account))
    return all(one.tenant_id in own and own[one.tenant_id].may_grant(one.role) for one in theirs)


def reset_path(membership: Membership, *, by: User) -> str:
    account = membership.account
    with tenant_scope(membership.tenant_id):
        if not _may_reset(account, lock_account(by)):
            raise Forbidden("This account reaches further than yours. Ask a superuser.")
        if not account.is_active:
            raise Forbidden("This account is deactivated. A superuser must activate it first.")
        membership.reset_by = by
        membership.save(update_fields=["reset_by"])
    identity = urlsafe_base64_encode(str(account.pk).encode())
    return reverse("password_reset_confirm", args=[identity, _tokens_of(membership).make_token(account)])


class AnyResetToken(PasswordResetTokenGenerator):
    """Checks a link of either kind. An operator's works only while they could still make it."""

    def check_token(self, user: User | None, token: str | None) -> bool:
        if user is None or not user.is_active:
            return False
        with all_tenants("tenant look-up"):
            memberships = list(Membership.objects.filter(account=user).select_related("reset_by"))
        return mailed_tokens.check_token(user, token) or any(
            one.reset_by and _tokens_of(one).check_token(user, token) and _may_reset(user, one.reset_by)
            for one in memberships
        )
