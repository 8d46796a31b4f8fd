from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.text import capfirst


class Tenant(models.Model):
    name = models.SlugField(max_length=100, unique=True)
    daily_token_cap = models.PositiveBigIntegerField(
        null=True, blank=True, help_text="For memory work. Blank: the installation's."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    # The ids of accounts that were members once. Erasing the tenant takes them too.
    former_members = ArrayField(models.IntegerField(), default=list, editable=False)
    # One for each secret key that its data has been hashed or encrypted with. See config/installation/secret_key.py.
    secret_key_marks = ArrayField(models.TextField(), default=list, editable=False)

    def __str__(self) -> str:
        return self.name


class TenantOwned(models.Model):
    """Every subclass needs `isolate()` in its migration; a test checks that it has it."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{capfirst(self._meta.verbose_name)} {self.pk}"


class Held(TenantOwned):
    """Access that ends when its holder is removed, demoted, deactivated or deleted. See agents/access/holders.py."""

    # A trigger clears it when the account is deleted, which has to end the access first.
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, null=True, editable=False, related_name="+")

    class Meta:
        abstract = True


class Membership(TenantOwned):
    class Role(models.TextChoices):
        OWNER = "owner"
        OPERATOR = "operator"
        MEMBER = "member"

    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    role = models.CharField(max_length=16, choices=Role, default=Role.MEMBER)
    created_at = models.DateTimeField(auto_now_add=True)
    # Who made the latest link to reset this member's password. A trigger clears it, which ends the link.
    reset_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.DO_NOTHING, null=True, editable=False, related_name="+"
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "account"], name="one_membership_per_tenant")]

    def __str__(self) -> str:
        return f"{self.account} in {self.tenant}"

    @property
    def operates(self) -> bool:
        """Whether it opens the admin."""
        return self.role != self.Role.MEMBER

    def reaches(self, role: str) -> bool:
        """Whether its role is that one, or a higher."""
        return self.Role.values.index(self.role) <= self.Role.values.index(role)

    def may_grant(self, role: str) -> bool:
        """An owner manages anyone, and an operator members."""
        return self.role == self.Role.OWNER or (self.role == self.Role.OPERATOR and role == self.Role.MEMBER)


class Invitation(Held):
    role = models.CharField(max_length=16, choices=Membership.Role, default=Membership.Role.MEMBER)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField(editable=False)

    def __str__(self) -> str:
        return f"Invitation for one {self.role}"


class DailyUse(TenantOwned):
    day = models.DateField()
    tokens = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "day"], name="one_use_per_day")]
