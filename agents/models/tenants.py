from django.conf import settings
from django.db import models


class Tenant(models.Model):
    name = models.SlugField(max_length=100, unique=True)
    daily_token_cap = models.PositiveBigIntegerField(
        null=True, blank=True, help_text="For memory work. Blank: the installation's."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class TenantOwned(models.Model):
    """Every subclass needs `isolate()` in its migration; a test checks that it has it."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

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

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "account"], name="one_membership_per_tenant")]

    def __str__(self) -> str:
        return f"{self.account} in {self.tenant}"

    def may_grant(self, role: str) -> bool:
        """An owner manages anyone, and an operator members."""
        return self.role == self.Role.OWNER or (self.role == self.Role.OPERATOR and role == self.Role.MEMBER)


class Invitation(TenantOwned):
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
