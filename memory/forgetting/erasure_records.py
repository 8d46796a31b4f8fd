"""Keeps a receipt of each erasure, with nothing in it of whoever was erased."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from agents.access.actor import Actor
from agents.base.validation import clean_text
from agents.models import EndUser, ErasureReceipt
from memory.forgetting.receipts import Forgotten
from memory.models import Collection

LONGEST_REFERENCE = 200
ERASED = "[erased]"
MAIL_ADDRESS = re.compile(r"[^\s<>(),;]+(?:@|%40)[\w-]+(?:\.[\w-]+)+")
DISTINCTIVE = 6  # characters, from which a name is also taken out of the middle of a word


def clean_reference(reference: str) -> str:
    return clean_text(reference, "reference", limit=LONGEST_REFERENCE, allow_blank=True).strip()


def names_of(user: EndUser) -> set[str]:
    """What an operator might call them in a reference."""
    names = {user.external_id}
    if account := user.account:
        names |= {account.username, account.email, account.first_name, account.last_name, f"account {account.pk}"}
    speakers = Collection.objects.filter(user=user).values_list("speakers", flat=True)
    return names.union(*speakers) - {""}


def without_names(reference: str, names: Iterable[str]) -> str:
    """Blank these names, as they are and as they stand in an address."""
    forms = {form for name in names for form in (name, quote(name, safe="")) if len(form) <= len(reference)}
    for form in sorted(forms, key=len, reverse=True):
        name = re.escape(form) if len(form) >= DISTINCTIVE else rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"
        reference = ERASED.join(re.sub(name, ERASED, part, flags=re.I) for part in reference.split(ERASED))
    return reference


def clear_earlier_references(user: EndUser) -> None:
    """Someone else's receipt may quote this user's id. A bare number or a letter there means something else.

    Not their other names: they choose those, and could blank any reference with one.
    """
    name = user.external_id
    if len(name) > 2 and not name.isdecimal():
        for receipt in ErasureReceipt.objects.filter(tenant=user.tenant_id, reference__icontains=name):
            receipt.reference = without_names(receipt.reference, [name])
            receipt.save(update_fields=["reference"])


def who_erased(actor: Actor, user: EndUser | None) -> str:
    is_own_account = user and user.account_id and actor.label == f"operator {user.account_id}"
    return ErasureReceipt.THEMSELVES if actor.user or is_own_account else actor.label


def keep_receipt(
    tenant_id: int | None, subject: str, counts: Counter[str], *, by: str, reference: str, names: Iterable[str]
) -> Forgotten:
    """Call it in the erasure's own transaction."""
    forgotten = Forgotten(counts=counts)
    reference = without_names(MAIL_ADDRESS.sub(ERASED, reference), names)
    forgotten.receipt_id = ErasureReceipt.objects.create(
        tenant_id=tenant_id, subject=subject, actor=by, reference=reference, counts=forgotten.receipt
    ).uuid
    return forgotten
