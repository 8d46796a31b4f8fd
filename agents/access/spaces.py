"""Spaces and their members."""

import re
from collections.abc import Iterable, Sequence

from django.db import IntegrityError
from django.db.models import Prefetch, QuerySet

from agents.access.actor import Actor
from agents.base.validation import check_id
from agents.errors import Conflict, Invalid, NotFound
from agents.models import EndUser, Membership, Permission, Space, SpaceMember

# It travels in addresses, headers and prompts. A slash is for repositories, as in "acme/shop".
NAME = re.compile(r"[^\W_](?:[\w.@:&/ -]{0,98}[^\W_])?")
MOST_MEMBERS = 1_000


def visible_spaces(actor: Actor) -> QuerySet[Space]:
    spaces = Space.objects.filter(tenant_id=actor.tenant_id)
    spaces = spaces.filter(name=actor.space) if actor.is_bound_to_space else spaces
    return spaces.filter(pk__in=actor.spaces_joined_by(actor.user)) if actor.user else spaces


def list_spaces(actor: Actor, *, user: str | None = None) -> QuerySet[Space]:
    """List the spaces with their members, or only those that a user is in."""
    actor.require(Permission.READ)
    spaces = _with_members(visible_spaces(actor))
    if user is None:
        return spaces
    actor.check_user(user)
    return spaces.filter(pk__in=actor.spaces_joined_by(user))


def _with_members(spaces: QuerySet[Space]) -> QuerySet[Space]:
    return spaces.prefetch_related(
        Prefetch("members", SpaceMember.objects.select_related("user__account").order_by("pk"))
    )


def access_space(actor: Actor, name: str) -> Space:
    with actor.transaction():
        space = _with_members(visible_spaces(actor)).filter(name=check_id(name, "space")).first()
    if space is None:
        raise no_such_space()
    return space


def member_names(actor: Actor, space: Space) -> dict[str, str]:
    """What each member is called, by their id. An account that has not signed in yet has its name, too."""
    names = {member.user.external_id: member.user.known_as for member in space.members.all()}
    unlinked = [int(found[1]) for name in names.values() if (found := re.fullmatch(r"account:([0-9]{1,9})", name))]
    with actor.transaction():
        accounts = Membership.objects.filter(tenant_id=actor.tenant_id, account__in=unlinked)
        return names | {f"account:{key}": name for key, name in accounts.values_list("account", "account__username")}


def no_such_space(field: str = "space") -> NotFound:
    return NotFound("No such space, or the user is not a member of it.", field=field)


def check_member(actor: Actor, user: str | None, names: Iterable[str | None], field: str = "space") -> None:
    """Raise unless the user is in each of these spaces. With no user, they only have to exist."""
    if wanted := set(filter(None, names)):
        spaces = visible_spaces(actor).filter(name__in=wanted)
        with actor.transaction():
            if (spaces.filter(pk__in=actor.spaces_joined_by(user)) if user else spaces).count() < len(wanted):
                raise no_such_space(field)


def lock_space(actor: Actor, name: str) -> Space:
    """A space's writes and its changes of members take turns. Lock it before any user."""
    space = Space.objects.select_for_update(no_key=True).filter(tenant_id=actor.tenant_id, name=name).first()
    if space is None:
        raise no_such_space()
    return space


def check_name(name: str) -> str:
    if not NAME.fullmatch(check_id(name, "name")) or "/." in name or "//" in name:
        raise Invalid(
            "Use up to 100 letters, digits, spaces and . _ - @ : & /, with a letter or a digit at each end.",
            field="name",
        )
    return name


def create_space(actor: Actor, *, name: str, members: Sequence[str] = ()) -> Space:
    require_manager(actor)
    check_name(name)
    with actor.transaction():
        try:
            space = Space.objects.create(tenant_id=actor.tenant_id, name=name)
        except IntegrityError as error:
            raise Conflict("A space with this name exists.", field="name") from error
        _admit(space, members)
    return access_space(actor, name)


def change_members(
    actor: Actor,
    name: str,
    *,
    members: Sequence[str] | None = None,
    add: Sequence[str] = (),
    remove: Sequence[str] = (),
) -> Space:
    """Replace the members, or add and remove some. What a leaver has put in the space stays there."""
    require_manager(actor)
    if members is not None and (add or remove):
        raise Invalid("Give either `members`, or `add` and `remove`.")
    if set(add) & set(remove):
        raise Invalid("A user is in both `add` and `remove`.")
    with actor.transaction():
        space = lock_space(actor, check_id(name, "space"))
        if members is not None:
            space.members.exclude(user__external_id__in=[check_id(user, "members") for user in members]).delete()
        space.members.filter(user__external_id__in=[check_id(user, "remove") for user in remove]).delete()
        _admit(space, members or add)
    return access_space(actor, name)


def require_manager(actor: Actor) -> None:
    """Whoever picks the members decides who reads the space."""
    actor.require(Permission.ADMIN)
    actor.require_unbound()


def _admit(space: Space, users: Sequence[str]) -> None:
    """A user who is not known yet is created, as by a first write."""
    owner, ids = {"tenant_id": space.tenant_id}, list(dict.fromkeys(check_id(user, "members") for user in users))
    EndUser.objects.bulk_create([EndUser(**owner, external_id=user) for user in sorted(ids)], ignore_conflicts=True)
    found = {user.external_id: user for user in EndUser.objects.filter(**owner, external_id__in=ids)}
    members = [
        SpaceMember(**owner, space=space, user=found[user], shown_outside_at=found[user].shown_at)
        for user in ids
        if user in found
    ]
    SpaceMember.objects.bulk_create(members, ignore_conflicts=True)
    if space.members.count() > MOST_MEMBERS:
        raise Invalid(f"Over the limit of {MOST_MEMBERS:,} members.", field="members")
