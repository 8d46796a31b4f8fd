"""The forget command, and the question that it may ask first.

That question keeps no state of its own: it is the session's last reply, and its choices are the memories it was given.
"""

from agents.errors import Invalid
from agents.models import Scope
from chat.commands import Command, Intent, read_command
from chat.dialogue import Answer
from chat.listing import listed
from chat.tools.execution import Toolbox
from memory.consolidation.rules.clauses import clauses
from memory.forgetting import forget, preview_matches
from memory.forgetting.described import Match
from memory.models import Kind, Memory, Message, Role
from memory.reads import for_display
from memory.recall import Hit
from memory.replies import blank_messages, given_to
from memory.sessions import messages_in
from memory.text.terms import is_code, terms

MOST_LISTED = 20
NEAR = 0.45  # cosine
NOTHING = "I found nothing like that to forget."
ASK_ONE = "Shall I forget this? It cannot be undone. Answer yes or no."
ASK_MANY = "Shall I forget these? It cannot be undone. Answer yes, no, or the numbers of those to forget."


def begin(toolbox: Toolbox, asked: Message, command: Command) -> Answer | None:
    """None if it turns out to be a figure of speech."""
    if Scope.ERASE not in toolbox.actor.scopes:
        return (
            Answer("I have forgotten nothing: this application's key lacks the erase scope.")
            if command.is_plain
            else None
        )
    if command.is_about_last_message:
        return _ask([Match(memory) for memory in _from_last_message(toolbox, asked)], command)
    try:
        matches = preview_matches(toolbox.actor, user=toolbox.user, query=command.subject)
    except Invalid:
        return Answer("Tell me what to forget, as in “forget my old address”. To delete everything, erase your data.")
    told = [match for match in matches if not match.is_aside]
    clear = [match for match in told if match.is_clear]
    if not command.is_plain and not (told := clear or [match for match in told if match.cosine >= NEAR]):
        return None
    if not command.goes_on and (not told or (len(clear) == 1 and _is_beyond_doubt(clear[0], command))):
        return _carry_out(toolbox, [asked], command.subject, [])
    return _ask(clear or told, command)


def _is_beyond_doubt(match: Match, command: Command) -> bool:
    """And it would take nothing with it that was not asked for."""
    wanted, memory = set(terms(command.subject)), match.memory
    says_more = any(wanted.isdisjoint(terms(clause.text)) for clause in clauses(memory.text))
    spells_it_out = len(wanted) >= max(2, len(set(terms(memory.text))) / 2) or any(map(is_code, wanted))
    return match.has_every_term and not match.older and not says_more and (command.is_plain or spells_it_out)


def _from_last_message(toolbox: Toolbox, asked: Message) -> list[Memory]:
    with toolbox.actor.scope():
        earlier = messages_in(asked.session).filter(position__lt=asked.position, role=Role.USER, off_record=False)
        last = earlier.order_by("-position").values("pk")[:1]
        memories = list(for_display(Memory.objects.filter(sources__message__in=last)).distinct().order_by("pk"))
    return [memory for memory in memories if memory.kind == Kind.EXCERPT] or memories


def _ask(choices: list[Match], command: Command) -> Answer:
    if not choices:
        return Answer(NOTHING)
    if len(choices) > MOST_LISTED:
        return Answer(f"That fits {len(choices):,} memories, so I have forgotten none. Please be more specific.")
    lines = ["I have read only the start of your message. Send the rest again afterwards."] * command.goes_on
    for number, match in enumerate(choices, 1):
        lines.append(f"{number}. {listed(match.memory)}")
        lines += [f"   with the older version: {listed(older)}" for older in match.older]
    question = ASK_ONE if len(choices) == 1 else ASK_MANY
    return Answer("\n".join([*lines, "", question]), [Hit(match.memory, 1.0) for match in choices])


def answer_question(toolbox: Toolbox, asked: Message, choice: Command) -> Answer | None:
    """None if no question is waiting, and the yes is ordinary talk."""
    with toolbox.actor.scope():
        before = messages_in(asked.session).filter(position__in=[asked.position - 2, asked.position - 1])
        pair = list(before.select_related("session").order_by("position"))
    command = read_command(pair[0].content) if len(pair) == 2 and pair[1].listing else None
    if not (command and command.intent == Intent.FORGET and pair[1].content.endswith((ASK_ONE, ASK_MANY))):
        return None
    if choice.numbers == ():
        return Answer("I have forgotten nothing.")
    # If one has gone meanwhile, the numbers no longer mean what the user read.
    listed_count = sum(line[:1].isdigit() for line in pair[1].content.splitlines())
    offered = [hit.memory for hit in given_to(toolbox.actor, [pair[1]])[pair[1].pk]]
    numbers = choice.numbers or range(1, len(offered) + 1)
    if len(offered) != listed_count or not all(1 <= number <= len(offered) for number in numbers):
        return Answer("That does not fit the list, so I have forgotten nothing. Please ask me again.")
    return _carry_out(
        toolbox,
        pair,
        None if command.is_about_last_message else command.subject,
        [str(offered[number - 1].uuid) for number in numbers],
    )


def _carry_out(toolbox: Toolbox, command: list[Message], description: str | None, ids: list[str]) -> Answer:
    # First, so that the count leaves out the command's own words.
    blank_messages(toolbox.actor, command)
    forgotten = forget(toolbox.actor, user=toolbox.user, query=description, ids=ids)
    return Answer(forgotten.in_words if forgotten.counts.total() else NOTHING)
