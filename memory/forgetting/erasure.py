"""Erasing keeps nothing, not even an id. It leaves a receipt with counts."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.access.directory import visible_users
from agents.access.spaces import lock_space, require_manager
from agents.base.validation import check_id
from agents.errors import Forbidden, Invalid
from agents.models import Agent, ApiKey, EndUser, ErasureReceipt, Membership, Permission, Space, Tenant
from agents.runtime.races import again_if_deadlocked
from agents.runtime.writers import after_writes_in
from agents.scope import all_tenants
from agents.webhooks.events import emit_erasure
from memory.buffers import cache
from memory.forgetting.erasure_records import (
    clean_reference,
    clear_earlier_references,
    keep_receipt,
    names_of,
    who_erased,
)
from memory.forgetting.plans import Plan
from memory.forgetting.receipts import Forgotten
from memory.forgetting.removal import remove_everywhere, remove_only
from memory.models import Memory, Session, Usage
from memory.signals import announce_write
from memory.store.owners import all_collections_of, lock_collections, writing_everywhere

Subject = ErasureReceipt.Subject


@again_if_deadlocked
def erase_user(actor: Actor, user: str, *, reference: str = "") -> Forgotten:
    """Delete everything about a user, with their id and the keys bound to them.

    An unknown user leaves a receipt only with a `reference`: it shows that the request was carried out.
    """
    reference = clean_reference(reference)
    with _erasing(actor, user) as found:
        names, by = names_of(found) if found else {user}, who_erased(actor, found)
        counts = _delete_user(actor, user)
        if not (counts.total() or reference):
            return Forgotten(counts=counts)
        if found:
            clear_earlier_references(found)
        return keep_receipt(actor.tenant_id, Subject.USER, counts, by=by, reference=reference, names=names)


@again_if_deadlocked
def discard_user(actor: Actor, user: str) -> Counter[str]:
    """Erase with no receipt, for a scratch user or as part of a larger erasure."""
    with _erasing(actor, user):
        return _delete_user(actor, user)


@contextmanager
def _erasing(actor: Actor, user: str) -> Iterator[EndUser | None]:
    actor.require(Permission.ERASE)
    actor.check_user(user)
    if actor.agent:
        raise Forbidden("Erasure spans all agents, so a key that is bound to one cannot do it.")
    actor.require_all_spaces()
    if actor.space:
        raise Invalid("Erasing a user takes everything, not only what is in this space.", field="space")
    with writing_everywhere(replace(actor, spaces=None), user):
        yield visible_users(actor).filter(external_id=user).select_related("account").first()


def _delete_user(actor: Actor, user: str) -> Counter[str]:
    elsewhere = _take_back_from_spaces(replace(actor, spaces=None), user)
    users = visible_users(actor).filter(external_id=user)
    if users.select_for_update():
        emit_erasure(actor.tenant_id, user)
    cache.discard(Session.objects.filter(collection__user__in=users).values_list("pk", flat=True))
    memories = Memory.objects.filter(collection__user__in=users).only("pk")
    announce_write(Memory, "removed", actor.tenant_id, memories)
    counts = elsewhere + Counter(memories.delete()[1])
    counts.update(users.delete()[1])
    return counts


def _take_back_from_spaces(actor: Actor, user: str) -> Counter[str]:
    """Other members' replies may repeat what the user put there, and their facts may have been replaced by it."""
    shared = all_collections_of(actor, user, None).exclude(space=None).values_list("pk", flat=True)
    collections, plan, forgotten = [one.pk for one in lock_collections(shared)], Plan(), Forgotten()
    plan.take(Memory.objects.filter(collection__in=collections).values_list("pk", flat=True))
    remove_everywhere(collections, plan, forgotten)
    return forgotten.counts


@again_if_deadlocked
def erase_space(actor: Actor, name: str, *, reference: str = "") -> Forgotten:
    """Delete a space with all that was said and learned in it, and the keys bound to it. Its members stay."""
    require_manager(actor)
    actor.require(Permission.ERASE)
    reference = clean_reference(reference)
    with after_writes_in(actor.tenant_id, [name]), actor.transaction():
        counts = _delete_space(actor, name)
        return keep_receipt(actor.tenant_id, Subject.SPACE, counts, by=actor.label, reference=reference, names=[name])


@again_if_deadlocked
def _discard_space(actor: Actor, name: str) -> Counter[str]:
    with after_writes_in(actor.tenant_id, [name]), actor.transaction():
        return _delete_space(actor, name)


def _delete_space(actor: Actor, name: str) -> Counter[str]:
    space = lock_space(actor, check_id(name, "space"))
    cache.discard(Session.objects.filter(collection__space=space).values_list("pk", flat=True))
    memories = Memory.objects.filter(collection__space=space).only("pk")
    announce_write(Memory, "removed", actor.tenant_id, memories)
    given = Usage.objects.filter(memory__in=memories).exclude(reply__session__collection__space=space)
    plan, elsewhere = Plan(), Forgotten()
    plan.take(given.values_list("memory", flat=True))
    remove_only((), plan, elsewhere, for_good=False)  # private replies may repeat it
    counts = elsewhere.counts + Counter(memories.delete()[1])
    _clear_admin_log(Space.objects.filter(pk=space.pk))
    counts.update(space.delete()[1])
    return counts


def erase_tenant(actor: Actor, *, reference: str = "") -> Forgotten:
    """Delete a tenant with its users, agents and keys, and the accounts that belong to no other.

    Its receipts go too, and one is left for superusers. If it is interrupted, it can be run again.
    """
    actor.require(Permission.ERASE, Permission.ADMIN)
    actor.require_unbound()
    reference = clean_reference(reference)
    counts: Counter[str] = Counter()
    with actor.transaction():
        spaces = list(Space.objects.filter(tenant_id=actor.tenant_id).values_list("name", flat=True))
    for space in spaces:
        counts.update(_discard_space(actor, space))
    with actor.transaction():
        users = list(visible_users(actor).values_list("external_id", flat=True))
    for user in users:  # one at a time, so that no transaction holds a whole tenant
        counts.update(discard_user(actor, user))
    with actor.transaction():
        tenants = Tenant.objects.filter(pk=actor.tenant_id)
        names = [tenant.name for tenant in tenants.select_for_update()]  # waits for writes, and keeps new rows out
        leaving = User.objects.filter(pk__in=_accounts_of_no_other_tenant(actor.tenant_id))
        names += [*spaces, *users, *leaving.values_list("username", flat=True)]
        for model in (Agent, ApiKey, Membership, Space):
            counts.update(_clear_admin_log(model.objects.filter(tenant_id=actor.tenant_id)))
        counts.update(_clear_admin_log(tenants))
        cache.discard(Session.objects.filter(tenant_id=actor.tenant_id).values_list("pk", flat=True))
        counts.update(Memory.objects.filter(tenant_id=actor.tenant_id).only("pk").delete()[1])
        counts.update(tenants.delete()[1])
        counts.update(_clear_admin_log(leaving))
        counts.update(leaving.delete()[1])
        by = "key" if actor.key_id else actor.label  # the key has gone with its tenant
        with all_tenants("tenant look-up"):
            return keep_receipt(None, Subject.TENANT, counts, by=by, reference=reference, names=names)


def _accounts_of_no_other_tenant(tenant_id: int) -> list[int]:
    """Its members and former members, except superusers and those with a membership or a memory elsewhere."""
    with all_tenants("tenant look-up"):
        members = Membership.objects.filter(tenant_id=tenant_id).values_list("account", flat=True)
        former = [key for tenant in Tenant.objects.filter(pk=tenant_id) for key in tenant.former_members]
        accounts = User.objects.filter(pk__in=[*members, *former], is_superuser=False)
        for elsewhere in (Membership.objects.all(), EndUser.objects.exclude(account=None)):
            accounts = accounts.exclude(pk__in=elsewhere.exclude(tenant_id=tenant_id).values_list("account", flat=True))
        return list(accounts.values_list("pk", flat=True))


def _clear_admin_log(rows: QuerySet) -> dict[str, int]:
    """Django's admin notes the name of whatever it changes."""
    ids = [str(key) for key in rows.values_list("pk", flat=True)]
    return LogEntry.objects.filter(
        content_type=ContentType.objects.get_for_model(rows.model), object_id__in=ids
    ).delete()[1]
