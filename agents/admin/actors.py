"""Says who stands behind the label that a run or a receipt keeps."""

from django.contrib.auth.models import User

from agents.models import ApiKey, ErasureReceipt

FIXED = {
    ErasureReceipt.THEMSELVES: "The person themselves, or a key bound to them",
    "shell": "A command in the shell",
    "portal": "The end user, through a portal link",
    "key": "An API key",
    "system": "Recallery",
}


def who(label: str, tenant_id: int | None) -> str:
    """Names are looked up when they are shown, so that none outlasts its account or key."""
    kind, _, which = label.partition(" ")
    if kind in ("operator", "account") and which.isdecimal():
        account = User.objects.filter(pk=which).first()
        return f"{account.username} ({kind} {which})" if account else f"A deleted account ({label})"
    if kind == "key" and which:
        key = ApiKey.objects.filter(tenant=tenant_id, prefix=which).exclude(name="").first()
        return f"The API key {which}…" + (f" ({key.name})" if key else "")
    return FIXED.get(label, label)
