"""The forget command, and the question that it may ask first.

That question keeps no state of its own. It is the session's last reply, and its choices are looked up again from the
command before it. A choice counts only if it still reads as it did in the question.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from agents.access.actor import Actor
from agents.errors import Invalid
from agents.models import Permission
from chat.commands.forget_phrases import LAST_MESSAGE, ForgetRequest
from chat.commands.listing import listed
from chat.commands.recognition import MemoryCommand, read_command
from chat.dialogue import Answer
from chat.tools.execution import Toolbox
from memory.conversations.sessions import find_session, messages_in
from memory.forgetting import Forgotten, InDoubt, Offer, find_candidates, forget, forget_described
from memory.forgetting.descriptions import Fit
from memory.forgetting.targets import Target, as_memories
from memory.models import Message, Role
from memory.recall import Hit
from memory.replies import blank_messages
from memory.text.echoes import BLANK
from memory.text.secrets import mask_secrets
from memory.text.sentences import Span, gist
from memory.text.wording import Key, Wording

MOST_LISTED = 20
NOTHING = "I found nothing like that to forget."
NO_SCOPE = "I have forgotten nothing: this application's key lacks the erase scope."
NOT_KEPT = "I have not kept that, and will not remember it."
SEND_AGAIN = "I have read only your request to forget. Send the rest again afterwards."
CHANGED = "What I remember has changed since I asked, so I have forgotten nothing. Please ask me again."
ASK_ONE = "Shall I forget this? It cannot be undone. Answer yes or no."
ASK_MANY = "Shall I forget these? It cannot be undone. Answer yes, no, or the numbers of those to forget."
ONLY_ALIKE = "I found nothing that says that, so I have forgotten nothing. The nearest is:"
ASK_NUMBER = "If you do mean that, answer with its number. It cannot be undone."
QUESTIONS = (ASK_ONE, ASK_MANY, ASK_NUMBER)
CHOICE = re.compile(r"^(?:\d+\. |… and ).*(?:\n   .*)*", re.M)


def begin(toolbox: Toolbox, asked: Message, command: MemoryCommand, *, has_model: bool) -> Answer | None:
    """None if it turns out to be a figure of speech, or a job for the model."""
    request = command.request
    assert request
    may_be_talk = has_model and not request.is_plain
    if request.follows_words:
        blank_messages(toolbox.actor, [asked])
        return Answer(NOT_KEPT)
    if Permission.ERASE not in toolbox.actor.permissions:
        return None if may_be_talk else Answer(NO_SCOPE)
    try:
        candidates = _candidates(toolbox, asked, request)
    except Invalid:
        return Answer("Tell me what to forget, as in “forget my old address”. To delete everything, erase your data.")
    if not request.is_plain:
        candidates = [candidate for candidate in candidates if candidate.fit >= Fit.MEANS and not candidate.is_aside]
    if not candidates and may_be_talk:
        return None
    may_go = not (request.goes_on or request.asks_first)
    if candidates and not (may_go and candidates[0].is_beyond_doubt):
        return _ask(candidates, request)
    # First, so that the count leaves out the command's own words.
    blank_messages(toolbox.actor, [asked])
    forgotten = Forgotten()
    if may_go and not LAST_MESSAGE.fullmatch(request.subject):
        with suppress(InDoubt):  # only what is alike was found, or something has been stored this moment
            forgotten = forget_described(toolbox.actor, user=toolbox.user, query=request.subject)
    return Answer(f"{NOTHING} {SEND_AGAIN}") if request.goes_on else _report(forgotten)


def _candidates(toolbox: Toolbox, asked: Message, request: ForgetRequest) -> list[Offer]:
    if not LAST_MESSAGE.fullmatch(request.subject):
        found = find_candidates(toolbox.actor, user=toolbox.user, query=request.subject, except_messages=[asked.pk])
        return found[:1] if found and found[0].fit == Fit.DIFFERS else found
    with toolbox.actor.transaction():
        earlier = messages_in(asked.session).filter(position__lt=asked.position, role=Role.USER)
        last = earlier.order_by("-position").first()
        if last is None or last.content == BLANK:
            return []
        targets = [Target(last, Span(0, len(last.content)))]
        return [Offer(memory, (), Fit.HAS_WORDS) for memory in as_memories(targets, [last.content])]


def _choices(candidates: Sequence[Offer]) -> list[str]:
    """A line for each, with its older versions under it. One last line stands for all that are not shown."""
    lines = [
        f"{number}. {listed(candidate.memory)}"
        + "".join(f"\n   with the older version: {listed(older)}" for older in candidate.older)
        for number, candidate in enumerate(candidates[:MOST_LISTED], 1)
    ]
    return lines + [f"… and {len(candidates) - MOST_LISTED:,} more"] * (len(candidates) > MOST_LISTED)


def _ask(candidates: list[Offer], request: ForgetRequest) -> Answer:
    is_only_alike = candidates[0].fit == Fit.DIFFERS
    opening = [SEND_AGAIN] * request.goes_on + [ONLY_ALIKE] * is_only_alike
    question = ASK_NUMBER if is_only_alike else ASK_ONE if len(candidates) == 1 else ASK_MANY
    given = [Hit(candidate.memory, 1.0) for candidate in candidates[:MOST_LISTED] if candidate.memory.pk]
    return Answer("\n\n".join([*opening, "\n".join(_choices(candidates)), question]), given)


def is_asking(actor: Actor, *, user: str, agent: str, session: str) -> bool:
    """Whether the session's last message asks what to forget, so that a "yes" after it is no talk."""
    with actor.transaction():
        found = find_session(actor, user=user, agent=agent, session=session)
        last = messages_in(found).order_by("-position").first() if found else None
    return bool(last and last.listing and last.content.endswith(QUESTIONS))


def answer_question(toolbox: Toolbox, asked: Message, choice: MemoryCommand) -> Answer | None:
    """None if no question is waiting, and the yes is ordinary talk."""
    with toolbox.actor.transaction():
        before = messages_in(asked.session).filter(position__in=[asked.position - 2, asked.position - 1])
        pair = list(before.select_related("session").order_by("position"))
    command = read_command(pair[0].content) if len(pair) == 2 and pair[1].listing else None
    if not (command and command.request and pair[1].content.endswith(QUESTIONS)):
        return None
    if choice.numbers == () or (choice.numbers is None and pair[1].content.endswith(ASK_NUMBER)):
        return Answer("I have forgotten nothing.")
    read = CHOICE.findall(pair[1].content)
    if not all(1 <= number <= min(len(read), MOST_LISTED) for number in choice.numbers or ()):
        return Answer("That does not fit the list, so I have forgotten nothing. Please ask me again.")
    candidates = _candidates(toolbox, pair[0], command.request)
    chosen = _still_listed(candidates, [read[number - 1] for number in choice.numbers] if choice.numbers else read)
    if not chosen:
        return Answer(CHANGED)
    takes_all = len(chosen) == len(candidates) and not LAST_MESSAGE.fullmatch(command.subject)
    # First, so that the count leaves out their words. The "yes" would otherwise become the chat's title.
    blank_messages(toolbox.actor, [*pair, asked])
    forgotten = forget(
        toolbox.actor,
        user=toolbox.user,
        ids=[candidate.memory.uuid for candidate in chosen],
        with_words_of=command.subject if takes_all else None,
    )
    return _report(forgotten)


def _still_listed(candidates: list[Offer], wanted: list[str]) -> list[Offer]:
    """The candidates that read as these lines did, whatever their numbers are now. Empty if one is missing."""
    lines = _choices(candidates)
    left = {place: _key_of(line) for place, line in enumerate(lines)}
    chosen = []
    for line in map(_key_of, wanted):
        place = next((place for place, key in left.items() if key == line), None)
        if place is None:
            return []
        del left[place]
        chosen += candidates[place:] if place == MOST_LISTED else [candidates[place]]
    return chosen


def _key_of(line: str) -> Key:
    """The same for words and for the fact that has been learned from them since."""
    return Wording(mask_secrets(re.sub(r"^\d+\. \(.*?\) ", "", line))).key


def _report(forgotten: Forgotten) -> Answer:
    if not forgotten.counts.total():
        return Answer(NOTHING)
    lines = [f"- {' '.join(gist(text).split())}" for text in forgotten.texts[:MOST_LISTED]]
    more = [f"- and {len(forgotten.texts) - MOST_LISTED:,} more"] * (len(forgotten.texts) > MOST_LISTED)
    return Answer(forgotten.in_words, unstored="\n".join(lines + more))
