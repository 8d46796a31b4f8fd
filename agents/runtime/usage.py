"""The daily cap on the tokens that a tenant's memory work may use."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from agents.errors import RecalleryError
from agents.models import DailyUse, Tenant
from agents.scope import tenant_scope


class OverTokenCap(RecalleryError):
    code = "token_cap"
    status = 429


def check_token_cap(tenant_id: int) -> None:
    """Checked before each call, so the last one of a day may go over."""
    with tenant_scope(tenant_id):
        own = Tenant.objects.get(pk=tenant_id).daily_token_cap
        today = DailyUse.objects.filter(tenant_id=tenant_id, day=timezone.now().date()).first()
    cap = settings.DAILY_TOKEN_CAP if own is None else own
    if (today.tokens if today else 0) >= cap:
        raise OverTokenCap(f"The tenant has reached its limit of {cap:,} tokens a day. Work resumes at midnight UTC.")


def record_tokens(tenant_id: int, tokens: int) -> None:
    with tenant_scope(tenant_id):
        today, _ = DailyUse.objects.get_or_create(tenant_id=tenant_id, day=timezone.now().date())
        DailyUse.objects.filter(pk=today.pk).update(tokens=F("tokens") + tokens)


def start_of_tomorrow() -> datetime:
    return timezone.now().replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
