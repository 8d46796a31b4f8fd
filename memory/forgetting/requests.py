"""The ways to ask that something be forgotten: by ids, by a description, or by its source."""

from collections.abc import Collection as Ids
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import cast
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents.access.actor import Actor
from agents.base.validation import check_id
from agents.errors import Conflict, Forbidden, NotFound
from agents.models import Permission
from agents.runtime.races import again_if_deadlocked
from agents.runtime.writers import after_other_writes
from memory.forgetting.candidates import Offer, as_candidates, plausible, rank, similar
from memory.forgetting.descriptions import Fit, read_description, read_each
from memory.forgetting.matches import Match, beyond_doubt, distinct, find_matches
from memory.forgetting.plans import Plan, plan_for
from memory.forgetting.receipts import Forgotten
from memory.forgetting.removal import remove_everywhere, remove_only
from memory.forgetting.sources import forget_messages, forget_sessions
from memory.forgetting.sweeps import all_with_words
from memory.forgetting.targets import Target, as_memories, find_targets
from memory.forgetting.values import Passage
from memory.models import Collection, Message, Session, Source
from memory.store import tombstones
from memory.store.owners import all_collections_of, listed_collections, lock_collections, writing_everywhere
from memory.store.reads import ShownMemory, access_memory, memories_by_id
from memory.store.shown import note_shown
from memory.store.vectors import fill_missing
from memory.text.echoes import BLANK
from memory.text.sentences import Span


class InDoubt(Conflict):
    """Nothing was forgotten, because the description could mean something else, or more than it says."""

    code = "in_doubt"

    def __init__(self, candidates: list[Offer]) -> None:
        super().__init__(
            "Nothing was forgotten, because the description is not certain to mean one fact and nothing else. "
            "Send the `ids` of the candidates to forget, or set `all_matches` to take everything that has its words."
        )
        self.candidates = candidates


def forget_memory(actor: Actor, memory_id: str | UUID) -> Forgotten:
    """Forget one memory, whichever user it belongs to."""
    actor.require(Permission.ERASE)
    memory = access_memory(actor, memory_id) if actor.user is None else _own_memory(actor, memory_id)
    if memory.space and actor.user is None:
        _require_admin_in_space(actor)
        actor = actor.reading([memory.space])
    forgotten = forget(actor, user=memory.user, ids=[memory_id])
    if not forgotten.memories:
        raise NotFound("No such memory.")
    return forgotten


def _own_memory(actor: Actor, memory_id: str | UUID) -> ShownMemory:
    """Also one that the user put in a space which they have left."""
    with actor.transaction():
        for target in find_targets(_reach(actor, actor.user, None), [memory_id]):
            if target.span is None:
                return cast(ShownMemory, target.row)
        if memories_by_id(actor, [memory_id], shared=True).exists():
            raise Forbidden("Another member put this in the space. Only they can forget it, or an admin key.")
    raise NotFound("No such memory.")


def _require_admin_in_space(actor: Actor) -> None:
    if Permission.ADMIN not in actor.permissions:
        raise Forbidden("In a space, name the author as `user` in POST forget, or use a key with the admin scope.")


@again_if_deadlocked
def forget(
    actor: Actor,
    *,
    user: str | None,
    agent: str | None = None,
    ids: Sequence[str | UUID] = (),
    session: str | None = None,
    message: str | None = None,
    dry_run: bool = False,
    copies: bool = True,
    with_words_of: str | None = None,
) -> Forgotten:
    """Forget these memories or candidates, a session, or one `message` of it. It spans all agents unless one is named.

    Without `copies`, other tellings of the memories in `ids` stay. `with_words_of` is a description that they were the
    candidates of: if it asks for all about something, replies and logs that have its words lose them too.
    """
    description = None if with_words_of is None else read_description(with_words_of)
    with forgetting(actor, user, agent, dry_run=dry_run) as (collections, forgotten):
        if session is not None:
            sessions = Session.objects.filter(collection__in=collections, external_id=check_id(session, "session"))
            if message is None:
                forget_sessions(collections, sessions, forgotten)
            else:
                messages = Message.objects.filter(session__in=sessions, external_id=check_id(message, "message"))
                forget_messages(collections, messages.exclude(content__in=["", BLANK]), forgotten)
        elif copies:
            words = description.terms if description and description.is_broad else ()
            _forget_targets(collections, find_targets(collections, ids), forgotten, words)
        else:
            _forget_only(collections, find_targets(collections, ids), forgotten)
    return forgotten


@again_if_deadlocked
def forget_described(
    actor: Actor,
    *,
    user: str | None,
    query: str,
    agent: str | None = None,
    all_matches: bool = False,
    dry_run: bool = False,
) -> Forgotten:
    """Forget the one fact that a description means, or with `all_matches` everything that has its words.

    Raises `InDoubt`, and changes nothing, if it might mean something else.
    """
    description = read_description(query)
    with forgetting(actor, user, agent, dry_run=dry_run) as (collections, forgotten):
        matches = [] if all_matches else find_matches(collections, description)
        meant = beyond_doubt(collections, matches)
        if all_matches:
            _forget_targets(collections, all_with_words(collections, description), forgotten, description.terms)
        elif meant:
            others = [match for match in matches if match is not meant]
            words = description.terms if description.is_broad and all(map(_is_an_echo, others)) else ()
            _forget_targets(collections, [meant.target], forgotten, words)
        if all_matches or meant or not matches:
            forgotten.is_marked = tombstones.for_running_imports(collections, description.marks(all_matches))
    note_shown(actor, user, collections)  # what went, and what might have been meant, are returned
    if all_matches or meant:
        gone = {memory for memory in forgotten.memories if memory.pk}
        near = [match for match in similar(rank(actor, collections, description, [])) if match.target.row not in gone]
        forgotten.similar = [candidate.memory for candidate in as_candidates(actor, near)]
    elif candidates := as_candidates(actor, _offered(actor, collections, query, matches)):
        raise InDoubt(candidates)
    return forgotten


def _is_an_echo(match: Match) -> bool:
    return match.is_aside and match.fit >= Fit.HAS_WORDS


def find_candidates(actor: Actor, *, user: str, query: str, except_messages: Ids[int] = ()) -> list[Offer]:
    """What a description could mean, best first. It changes nothing."""
    actor.require(Permission.READ)
    description = read_description(query)
    with actor.transaction():
        collections = _reach(actor, user, None)
        matches = find_matches(collections, description, except_messages)
        meant = beyond_doubt(collections, matches)
    return as_candidates(actor, _offered(actor, collections, query, matches, except_messages), meant)


def _offered(
    actor: Actor, collections: Ids[int], query: str, matches: list[Match], except_messages: Ids[int] = ()
) -> list[Match]:
    """What the whole query could mean, and failing that, each of the things that it names."""
    description, several = read_description(query), read_each(query)
    if not several or any(match.fit >= Fit.HAS_WORDS and not match.is_aside for match in matches):
        return plausible(description, rank(actor, collections, description, matches))
    offered = []
    for one in several:
        with actor.transaction():
            found = find_matches(collections, one, except_messages)
        offered += plausible(one, rank(actor, collections, one, found))
    return distinct([match for match in offered if match.fit >= Fit.MEANS] or offered)


@contextmanager
def forgetting(
    actor: Actor, user: str | None, agent: str | None, *, dry_run: bool = False
) -> Iterator[tuple[list[int], Forgotten]]:
    """One transaction, with the user's collections locked. Gives their ids, and the receipt to fill."""
    actor.require(Permission.ERASE)
    actor.check_user(user)
    actor.check_agent(actor.agent if agent is None else agent)
    forgotten = Forgotten()
    with _writing(actor, user), transaction.atomic():
        collections = _reach(actor, user, agent)
        lock_collections(collections)
        forgotten.own = None if user is None else collections
        yield collections, forgotten
        if forgotten.counts.total() or forgotten.is_marked:
            Collection.objects.filter(pk__in=collections).update(forgot_at=timezone.now())
        if dry_run:
            transaction.set_rollback(True)
    if forgotten.counts.total() and not dry_run:
        # What is left of a few messages gets its vectors now. The sweep sees to a long tail within a minute.
        with after_other_writes(actor.tenant_id, user):
            for collection_id in collections:
                next(fill_missing(collection_id, actor.tenant_id), None)


def _writing(actor: Actor, user: str | None) -> AbstractContextManager[None]:
    return (
        actor.writing(None, spaces=filter(None, actor.spaces))
        if user is None and actor.spaces
        else writing_everywhere(actor, user)
    )


def _reach(actor: Actor, user: str | None, agent: str | None) -> list[int]:
    """With no user in a space, it is all that anyone has put there."""
    if user is None and actor.spaces and None not in actor.spaces:
        _require_admin_in_space(actor)
        found = listed_collections(actor, None, agent)
    else:
        found = all_collections_of(actor, user, agent)
    return list(found.order_by("pk").values_list("pk", flat=True))


def _forget_targets(collections: Ids[int], targets: list[Target], forgotten: Forgotten, words: Ids[str] = ()) -> None:
    plan = plan_for(collections, targets)
    in_messages = [target for target in targets if isinstance(target.row, Message)]
    unlearned = as_memories(in_messages, [target.text for target in in_messages])
    remove_everywhere(collections, plan, forgotten, words)
    forgotten.memories += unlearned


def _forget_only(collections: Ids[int], targets: list[Target], forgotten: Forgotten) -> None:
    plan = Plan()
    plan.take(target.row.pk for target in targets if target.span is None)
    cited = Source.objects.filter(memory__in=plan.memories).select_related("message")
    plan.said = [Passage(source.message, Span(source.start, source.end)) for source in cited]
    remove_only(collections, plan, forgotten)
