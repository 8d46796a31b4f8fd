from agents.models.agents import (
    BUFFERS,
    DEFAULT_AGENT,
    TIERS,
    Agent,
    Consolidation,
    Extraction,
    TierReads,
    between,
    default_tiers,
)
from agents.models.keys import ApiKey, Scope
from agents.models.tenants import DailyUse, Invitation, Membership, Tenant, TenantOwned
from agents.models.users import EndUser
from agents.models.webhooks import Delivery, DeliveryStatus, Event, Webhook

__all__ = [
    "BUFFERS",
    "DEFAULT_AGENT",
    "TIERS",
    "Agent",
    "ApiKey",
    "Consolidation",
    "DailyUse",
    "Delivery",
    "DeliveryStatus",
    "EndUser",
    "Event",
    "Extraction",
    "Invitation",
    "Membership",
    "Scope",
    "Tenant",
    "TenantOwned",
    "TierReads",
    "Webhook",
    "between",
    "default_tiers",
]
