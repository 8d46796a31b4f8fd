"""Tells new messages from replays of those that a session already has.

A message is a replay if its id is known, or its request repeats the session's latest, or resends the history from the
start. The same words said again later are new, and so is anything doubtful, unless it would undo a forgetting.

A message sent with no id is stored as `WORDS-PLACE`: a keyed hash of what was sent, and its place in the request. That
id outlives masking and forgetting. If it is taken, the message's position in the session is added as a third part.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from functools import cached_property
from itertools import takewhile

from django.db.models import Q, QuerySet
from django.db.models.functions import Left

from agents.base.digests import digests
from agents.base.prepared import run_prepared
from agents.base.rows import loaded
from agents.base.validation import check_time, storable
from agents.errors import Conflict, Invalid
from memory.conversations.drafts import NewMessage
from memory.models import Message, Role, Session
from memory.text.echoes import BLANK
from memory.text.secrets import MASK, could_be_secret, find_labels, mask_secrets
from memory.text.sentences import sentences

USUAL_PLACES = 3  # where a message stands in most requests
DERIVED = re.compile(r"(?P<mark>[0-9a-f]{32}-\d+)(?:-\d+)?")
SAID_BEFORE = r"^[0-9a-f]{32}-\d+-\d+$"
SENTENCE_BREAK = re.compile(r"\.\s+\S|[!?]\s+[A-Z]|\n")
BARE_ANSWER = re.compile(r"\W*(?:yes|yeah|yep|no|nope|ok|okay|sure|thanks)\W*", re.I)
COMPARED = ["id", "external_id", "position", "role", "name", "content", "at"]
# Sorting by id makes PostgreSQL use the index of ids. With a plain `=`, it may walk the whole session for each.
WITH_IDS = f"""
    SELECT found.* FROM unnest(%s::text[]) wanted, LATERAL (
        SELECT {", ".join(COMPARED)} FROM memory_message WHERE session_id = %s AND external_id >= wanted
        ORDER BY external_id LIMIT 1) found
    WHERE external_id = wanted
"""


@dataclass(eq=False)
class Arrival:
    """One message of a request, and the ways in which a stored message may be known as it."""

    sent: NewMessage
    draft: Message
    place: int
    id: str | None

    @cached_property
    def _identity(self) -> list[object]:
        sent = self.sent
        at = check_time(sent.at, "at").astimezone(UTC).isoformat() if sent.at else None
        tools = [list(sent.tool_calls), sent.tool_call_id] if sent.tool_calls or sent.tool_call_id else []
        return [sent.role, sent.name or None, at, sent.content, *tools]

    @cached_property
    def words(self) -> list[str]:
        """One hash for each secret key. Keyed, so that a forgotten message's id cannot confirm a guess at its text."""
        return digests("message words", json.dumps(self._identity))

    def _older_ids(self, place: int) -> list[str]:
        """The first releases hashed the place with the words, and their messages are still stored."""
        return digests("message id", json.dumps([place, *self._identity]))

    @cached_property
    def marks(self) -> set[str]:
        """The ids of these words at this place."""
        return {*(f"{words}-{self.place}" for words in self.words), *self._older_ids(self.place)}

    @cached_property
    def hashes(self) -> set[str]:
        """How the ids of these words begin, at any place."""
        return {*self.words, *self.marks, *(older for place in range(USUAL_PLACES) for older in self._older_ids(place))}

    def take_id(self, position: int, taken: set[str]) -> None:
        mark = f"{self.words[0]}-{self.place}"
        self.draft.external_id = self.id or (mark if taken.isdisjoint(self.marks) else f"{mark}-{position}")


def arrivals_of(messages: Sequence[NewMessage], drafts: Sequence[Message]) -> list[Arrival]:
    """Pair each message with its draft. One whose id comes twice in the request counts once."""
    arrivals, by_id = [], dict[str, Message]()
    for place, (message, draft) in enumerate(zip(messages, drafts, strict=True)):
        first = draft if message.id is None else by_id.setdefault(message.id, draft)
        if first.content != draft.content:
            raise Invalid("Two different messages have the same id.", field="messages")
        if first is draft:
            place = place if message.place is None else message.place
            arrivals.append(Arrival(message.identified_by or message, draft, place, message.id))
    return arrivals


def new_among(arrivals: Sequence[Arrival], session: Session | None) -> list[Arrival]:
    """Those that are no replay, each with its id. Raises if an id belongs to another message.

    The caller is in the tenant's scope.
    """
    new, taken = list(arrivals), set[str]()
    if session and session.message_count:
        replays = _known_by_id(arrivals, session)
        if marks := [mark for arrival in arrivals if arrival.id is None for mark in arrival.marks]:
            taken = {stored.external_id for stored in with_ids(session.pk, marks)}
            known = replays | {arrival for arrival in arrivals if arrival.id is None and arrival.marks & taken}
            replays |= {arrival for arrival in _replayed(arrivals, known, session) if arrival.id is None}
        new = [arrival for arrival in arrivals if arrival not in replays]
    for position, arrival in enumerate(new, session.message_count if session else 0):
        arrival.take_id(position, taken)
    return new


def was_forgotten(message: Message, session: Session) -> bool:
    """Whether some or all of its words are gone, so that it cannot be compared with what is sent."""
    return BLANK in message.content or message.position < session.forgotten_count


def lost_from(sent: str, kept: str) -> list[str]:
    """The sentences of a message that its stored form no longer has."""
    said = (span.of(sent) for span in sentences(sent))
    return [sentence for sentence in said if sentence not in kept and not tells_nothing(sentence)]


def forgotten_in(replays: Sequence[Arrival], session: Session) -> list[str]:
    """The sentences that these replays still have, and the session has forgotten."""
    if not (replays and session.collection.forgot_at):
        return []
    gone = list(_gone(session).values_list("external_id", "content"))
    by_id, by_words = dict(gone), {external_id[:32]: content for external_id, content in gone}
    lost = []
    for arrival in replays:
        stored, keys = (by_words, arrival.hashes) if arrival.id is None else (by_id, {arrival.id})
        for key in keys & stored.keys():
            lost += lost_from(arrival.sent.content, stored[key])
    return lost


def tells_nothing(text: str) -> bool:
    """A bare "yes" may be said again after one was forgotten, since it brings nothing back."""
    return bool(BARE_ANSWER.fullmatch(text))


def same_words(stored: str, sent: str) -> bool:
    """Whether `sent` is the text that was stored, apart from secrets that were masked, by whichever rules."""
    stored, sent = stored.strip(), storable(sent).strip()
    return stored == sent or (MASK in stored and (_fits_around_masks(stored, sent) or stored == mask_secrets(sent)))


def _fits_around_masks(stored: str, sent: str) -> bool:
    first, *middle, last = stored.split(MASK)
    if not (sent.startswith(first) and sent[len(first) :].endswith(last)):
        return False
    rest, secrets = sent[len(first) : len(sent) - len(last)], []
    reached = 0
    for kept in middle:
        if (found := rest.find(kept, reached + 1)) < 0:
            return False
        secrets.append(rest[reached:found])
        reached = found + len(kept)
    secrets.append(rest[reached:])
    if not any(find_labels(stored)):  # a masked answer has too few other words to be known by them
        return all(map(could_be_secret, secrets))
    return all(
        secret and (secret.startswith(("-----BEGIN", '"', "'")) or not SENTENCE_BREAK.search(secret))
        for secret in secrets
    )


def _messages(session: Session) -> QuerySet[Message]:
    return Message.objects.filter(session=session).only(*COMPARED)


def with_ids(session: int, ids: list[str]) -> list[Message]:
    return [loaded(Message, COMPARED, row) for row in run_prepared(WITH_IDS, [ids, session])] if ids else []


def _gone(session: Session) -> QuerySet[Message]:
    return _messages(session).filter(Q(content__contains=BLANK) | Q(position__lt=session.forgotten_count))


def _known_by_id(arrivals: Sequence[Arrival], session: Session) -> set[Arrival]:
    by_id = {arrival.id: arrival for arrival in arrivals if arrival.id is not None}
    known = set()
    for stored in with_ids(session.pk, list(by_id)):
        arrival = by_id[stored.external_id]
        if was_forgotten(stored, session) or _says_the_same(arrival, stored):
            known.add(arrival)
        elif arrival.sent.place is None:
            raise Conflict(f"`{stored.external_id}` belongs to another message in this session.", field="id")
        elif BLANK in arrival.sent.content:  # the file was written after a forgetting elsewhere
            known.add(arrival)
        else:
            arrival.id = None  # two files may both count from 1, and an import cannot ask
    return known


def _says_the_same(arrival: Arrival, stored: Message) -> bool:
    return stored.role == arrival.sent.role and same_words(stored.content, arrival.sent.content)


def _replayed(arrivals: Sequence[Arrival], known: set[Arrival], session: Session) -> set[Arrival]:
    """`known` are those whose id, or whose words at the same place in a request, the session has."""
    if arrivals[0].sent.place is not None:  # a file always holds a history from its start
        return _known_by_time(arrivals, known) | _resent(arrivals, known) | (known & _forgotten(known, session))
    forgotten = _forgotten(arrivals, session)
    if _repeats_latest_request(arrivals, known, forgotten, session):
        return set(arrivals)
    replays = _known_by_time(arrivals, known)
    replays |= _latest_request_within(arrivals, known, session)
    if opening := _resent_opening(arrivals, known, session):
        replays |= _resent(arrivals, known | opening) | opening
    if forgotten and (opening or _has_old_company(arrivals, forgotten, session) or not _has_moved_on(session)):
        is_late_retry = known.issuperset(arrivals)
        replays |= known if is_late_retry else forgotten
    return replays


def _repeats_latest_request(
    arrivals: Sequence[Arrival], known: set[Arrival], forgotten: set[Arrival], session: Session
) -> bool:
    if not (known | forgotten).issuperset(arrivals):
        return False
    latest = _messages(session).filter(position__gte=session.message_count - len(arrivals)).order_by("position")
    ids = list(latest.values_list("external_id", flat=True))
    marks = set(map(_mark_of, ids))
    ends_it = any(ids[-1] == arrival.id or _mark_of(ids[-1]) in arrival.marks for arrival in arrivals)
    return ends_it and all(arrival.id or arrival.marks & marks or arrival in forgotten for arrival in arrivals)


def _latest_request_within(arrivals: Sequence[Arrival], known: set[Arrival], session: Session) -> set[Arrival]:
    """A history that has branched no longer opens as the session does, but each request still extends the last."""
    opening = list(takewhile(known.__contains__, arrivals))
    is_exchange = len({arrival.sent.role for arrival in opening} - {Role.SYSTEM}) > 1
    return set(opening) if is_exchange and _repeats_latest_request(opening, known, set(), session) else set()


def _mark_of(external_id: str) -> str:
    return derived["mark"] if (derived := DERIVED.fullmatch(external_id)) else external_id


def _known_by_time(arrivals: Sequence[Arrival], known: set[Arrival]) -> set[Arrival]:
    """A time identifies a message, unless new messages share it, as when callers give only the day."""
    shared = {arrival.draft.at for arrival in arrivals if arrival not in known}
    return {arrival for arrival in known if arrival.sent.at and arrival.draft.at not in shared}


def _resent_opening(arrivals: Sequence[Arrival], known: set[Arrival], session: Session) -> set[Arrival]:
    """The messages that repeat the session's first, if they are enough to show that its history is being resent.

    System messages are passed over, since applications rewrite them for each request.
    """
    spoken = [arrival for arrival in arrivals if arrival.sent.role != Role.SYSTEM]
    if len(arrivals) < 2:
        return set()
    history = list(_messages(session).exclude(role=Role.SYSTEM).order_by("position")[: len(spoken) + 1])
    opening: list[Arrival] = []
    for arrival, stored in zip(spoken, history, strict=False):
        if not _stands_for(arrival, stored, session, is_first=not opening):
            break
        opening.append(arrival)
    turns = sum(arrival.sent.role == Role.USER for arrival in spoken if arrival in known or arrival in opening)
    # One exchange alone may simply be said again. Followed by other messages, it is a history that was edited.
    branches = 1 < len(opening) < len(spoken) and opening[-1].sent.role != Role.USER
    return set(opening) if len(opening) == len(history) or turns > 1 or branches else set()


def _stands_for(arrival: Arrival, stored: Message, session: Session, *, is_first: bool) -> bool:
    if arrival.id is not None:
        return arrival.id == stored.external_id
    if stored.external_id[:32] in arrival.hashes:
        return True
    if was_forgotten(stored, session):
        # Where its id says nothing of its words, its place in a matching history has to do.
        return not is_first and stored.role == arrival.sent.role and not DERIVED.fullmatch(stored.external_id)
    is_same_time = arrival.sent.at is None or arrival.draft.at == stored.at
    return is_same_time and stored.name == arrival.draft.name and _says_the_same(arrival, stored)


def _resent(arrivals: Sequence[Arrival], known: set[Arrival]) -> set[Arrival]:
    """The replays in a resent history. A lone match after new words, such as another "Yes", is no replay."""
    spoken = [arrival for arrival in arrivals if arrival.sent.role != Role.SYSTEM]
    follows_new = {
        arrival
        for before, arrival, after in zip(spoken, spoken[1:], [*spoken[2:], None], strict=False)
        if before not in known and after not in known
    }
    return known - follows_new


def _forgotten(arrivals: Sequence[Arrival] | set[Arrival], session: Session) -> set[Arrival]:
    """Those whose words this session had, and lost to a forgetting or to retention."""
    if not (session.forgotten_count or session.collection.forgot_at):
        return set()
    hashes = {external_id[:32] for external_id in _gone(session).values_list("external_id", flat=True)}
    return {
        arrival
        for arrival in arrivals
        if arrival.id is None and arrival.hashes & hashes and not tells_nothing(arrival.sent.content)
    }


def _has_old_company(arrivals: Sequence[Arrival], forgotten: set[Arrival], session: Session) -> bool:
    """Whether the forgotten words come with others that the session has, as in a part of its history."""
    others = [arrival for arrival in arrivals if arrival not in forgotten and arrival.sent.role != Role.SYSTEM]
    hashes = [key for arrival in others for key in arrival.hashes]
    stored = _messages(session).alias(words=Left("external_id", 32))
    return stored.filter(Q(words__in=hashes) | Q(external_id__in=[arrival.id for arrival in others])).exists()


def _has_moved_on(session: Session) -> bool:
    """Whether the user has said something new since the last forgetting. Until then, its words are a late retry."""
    if (forgot_at := session.collection.forgot_at) is None:
        return True
    since = _messages(session).filter(role=Role.USER, off_record=False, created_at__gt=forgot_at)
    return since.exclude(external_id__regex=SAID_BEFORE).exists()
