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
from agents.models.keys import ApiKey, Permission
from agents.models.receipts import ErasureReceipt
from agents.models.spaces import Space, SpaceMember
from agents.models.tenants import DailyUse, Invitation, Membership, Tenant, TenantOwned
from agents.models.users import EndUser
from agents.models.webhooks import Delivery, DeliveryStatus, Webhook, WebhookEvent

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
    "ErasureReceipt",
    "Extraction",
    "Invitation",
    "Membership",
    "Permission",
    "Space",
    "SpaceMember",
    "Tenant",
    "TenantOwned",
    "TierReads",
    "Webhook",
    "WebhookEvent",
    "between",
    "default_tiers",
]
