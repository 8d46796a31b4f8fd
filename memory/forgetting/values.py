"""Follows a label to its value, and a bare answer back to its question. Neither means much without the other."""

from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from memory.models import Message, Role
from memory.text.echoes import BLANK
from memory.text.labels import CORRECTS, NAMES_IT, STALLS, announces_value, asks_for_value, is_bare_answer, is_value_of
from memory.text.parts import inner_parts
from memory.text.sentences import Span, sentences

NEARBY = 2  # messages: the assistant may say "Go ahead" between a label and its value
PATIENCE = 5  # messages after a question: "one sec", "No rush", and only then the answer
LEADING_SENTENCES = 2  # "Sure. It is X1234567."


class Passage(NamedTuple):
    message: Message
    span: Span

    @property
    def words(self) -> str:
        return self.span.of(self.message.content)


def values_of(labels: Iterable[Passage]) -> dict[Passage, Passage]:
    """For those that ask for a value or announce one, and got it."""
    labels = [said for said in labels if _may_have_a_value(said)]
    around = _messages_around(labels, range(1, PATIENCE + 1))
    return {label: value for label in labels if (value := _value_of(label, around))}


def _may_have_a_value(label: Passage) -> bool:
    following = next(_sentences_after(label), None)
    return (
        asks_for_value(label.words)
        or announces_value(label.words)
        or bool(following and NAMES_IT.match(following.words))
    )


def corrections_of(told: list[Passage]) -> list[Passage]:
    """What the user said next to put one of these right: "sorry, I meant 4 Elm Street"."""
    around = _messages_around(told, range(1, NEARBY + 1))
    following = (_next_from_user(said, around) for said in told)
    return [said for said in following if said and CORRECTS.match(said.words)]


def questions_to(answers: Iterable[Passage]) -> list[Passage]:
    answers = [
        said for said in answers if said.message.role == Role.USER and _opening_answer(said.message) == said.span
    ]
    around = _messages_around(answers, range(-PATIENCE, 1))
    asked = [question for message in around.values() if (question := _last_question(message))]
    return [question for question in asked if _answer_to(question, around) in answers]


def _messages_around(places: list[Passage], steps: Iterable[int]) -> dict[tuple[int, int], Message]:
    if not places:
        return {}
    messages = Message.objects.filter(
        session__in={said.message.session_id for said in places},
        position__in={said.message.position + step for step in steps for said in places},
    )
    return {(message.session_id, message.position): message for message in messages}


def _value_of(label: Passage, around: dict[tuple[int, int], Message]) -> Passage | None:
    if label.message.role != Role.USER:
        return _answer_to(label, around) if _last_question(label.message) == label else None
    following = _next_from_user(label, around)
    return (
        following if following and BLANK not in following.words and is_value_of(label.words, following.words) else None
    )


def _next_from_user(said: Passage, around: dict[tuple[int, int], Message]) -> Passage | None:
    later = (around.get((said.message.session_id, said.message.position + step)) for step in range(1, NEARBY + 1))
    reply = next((other for other in later if other and other.role == Role.USER), None)
    opening = next(_sentences_after(Passage(reply, Span(0, 0))), None) if reply else None
    return next(_sentences_after(said), opening)


def _answer_to(question: Passage, around: dict[tuple[int, int], Message]) -> Passage | None:
    """The user's next words. If those only stall ("sure", "one sec"), the value that follows them."""
    first: Passage | None = None
    for step in range(1, PATIENCE + 1):
        message = around.get((question.message.session_id, question.message.position + step))
        if message and first and message.role != Role.USER and not _last_question(message):
            continue
        if not (message and message.role == Role.USER and (span := _opening_answer(message) or _stalling(message))):
            break
        answer = Passage(message, span)
        if not _stalling(message):
            return answer if not first or is_value_of("Here is", answer.words) else first
        first = first or answer
    return first


def _stalling(message: Message) -> Span | None:
    return Span(0, len(message.content)) if STALLS.fullmatch(message.content) else None


def _sentences_after(said: Passage) -> Iterator[Passage]:
    return (Passage(said.message, span) for span in sentences(said.message.content) if span.start >= said.span.end)


def _last_question(message: Message) -> Passage | None:
    closing = [Passage(message, span) for span in sentences(message.content)][-2:]
    asked = [said for said in closing if asks_for_value(said.words)]
    return asked[-1] if asked and message.role == Role.ASSISTANT else None


def _opening_answer(message: Message) -> Span | None:
    text = message.content
    leading = list(islice(sentences(text), LEADING_SENTENCES))
    bare = list(takewhile(lambda span: BLANK not in span.of(text) and is_bare_answer(span.of(text)), leading))
    if len(bare) > 1 and not is_value_of("", bare[1].of(text)):
        bare.pop()
    if not bare and leading:  # "X1234567, and I need a window seat"
        first = [part.span for part in inner_parts(text, leading[0]) if part.span.start == leading[0].start]
        bare = [span for span in first if is_bare_answer(span.of(text))][:1]
    return Span(bare[0].start, bare[-1].end) if bare else None
