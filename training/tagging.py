"""The tagger's examples, and what it is penalised for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from memory.reader.inputs import Vocabulary
from memory.reader.labels import BEGINS, CATEGORIES, CONTINUES, SORTS, USES
from memory.reader.windows import Tokens, Utterance, conversation_window, cue_of
from memory.text.sentences import Span
from training.conversations import Fact, Message
from training.fitting import tensors_of
from training.networks import HIDDEN, Tagger
from training.stages import people_in

BATCH_TOKENS = 560
WINDOW_CHARACTERS = (120, 600)  # each window is given a size between these
LONGEST_MESSAGE = 1_100
INTERRUPTED, LOWER_CASED = 0.15, 0.06  # shares of the messages
OWN_WORDS = ["talk", "request"]  # what may stand beside a fact with no label of its own


@dataclass
class Marked:
    fact: Fact
    places: list[int]
    lead: list[int] | None  # places; empty if it needs none, and None if the window does not have it


@dataclass
class Example:
    window: Tokens
    allowed: dict[int, list[int]] = field(default_factory=dict)  # the right uses of each labelled place
    statements: list[Marked] = field(default_factory=list)


def examples(vocabulary: Vocabulary, pattern: str, random: Random) -> Iterator[Example]:
    """Every message once, in windows that are cut afresh each time."""
    people = people_in(pattern)
    replies = [line for person in people for line in person.messages if not line.by_user]
    for person in people:
        for _, day in groupby(person.messages, key=lambda message: message.day):
            session = list(day)
            for run in _runs(session, random):
                if any(session[number].by_user for number in run):
                    yield _example(vocabulary, session, run, replies, random)


def _runs(session: list[Message], random: Random) -> Iterator[range]:
    start, room = 0, random.randint(*WINDOW_CHARACTERS)
    for number, message in enumerate(session):
        room -= len(message.text)
        # A statement is not parted from what it leans on.
        leans = any(fact.answers or (fact.lead and fact.lead.lines_back) for fact in message.facts)
        least = -WINDOW_CHARACTERS[0] if message.reason in ("roleplay", "guest") else 0
        if room < least and number > start and session[number - 1].by_user and not leans:
            yield range(start, number)
            start, room = number, random.randint(*WINDOW_CHARACTERS) - len(message.text)
    yield range(start, len(session))


def _example(
    vocabulary: Vocabulary, session: list[Message], run: range, replies: list[Message], random: Random
) -> Example:
    lines, numbers = [], {}
    for number in run:
        message = session[number]
        # A real assistant speaks before every message, often beside the point.
        if message.by_user and not message.name and session[number - 1].by_user and random.random() < INTERRUPTED:
            lines.append(_line(random.choice(replies)))
        numbers[number] = len(lines)
        lines.append(_line(message))
        if message.by_user and message.text.isascii() and random.random() < LOWER_CASED:
            lines[-1] = replace(lines[-1], text=lines[-1].text.lower())
    example = Example(window := conversation_window(vocabulary.tokenizer, lines))
    for number in run:
        if not (message := session[number]).by_user:
            continue
        reasons = [message.reason] if message.reason and not message.facts else [*OWN_WORDS, message.reason or "talk"]
        for place in window.places(numbers[number], Span(0, len(message.text))):
            example.allowed[place] = [USES.index(reason) for reason in reasons]
        for fact in message.facts:
            if places := window.places(numbers[number], Span(*fact.span)):
                example.allowed |= {place: [CONTINUES] for place in places} | {places[0]: [BEGINS]}
                example.statements.append(Marked(fact, places, _lead(window, fact, session, number, numbers)))
    return example


def _line(message: Message) -> Utterance:
    text = message.text[:LONGEST_MESSAGE] if message.by_user else cue_of(message.text).of(message.text)
    return Utterance(text, message.by_user, message.name)


def _lead(window: Tokens, fact: Fact, session: list[Message], number: int, numbers: dict[int, int]) -> list[int] | None:
    if fact.lead is None:
        return []
    source = session[number := number - fact.lead.lines_back]
    span = Span(*fact.lead.span).moved(0 if source.by_user else -cue_of(source.text).start)
    return (window.places(numbers[number], span) or None) if number in numbers and span.start >= 0 else None


def loss_of(tagger: Tagger, vocabulary: Vocabulary, batch: list[Example]) -> Tensor:
    inputs = tensors_of(vocabulary, batch)
    outputs = dict(zip(Tagger.OUTPUTS, tagger(**inputs), strict=True))
    loss = _loss_of_uses(outputs.pop("uses").log_softmax(-1), batch)
    for row, example in enumerate(batch):
        for marked in example.statements:
            means = {name: output[row, marked.places].mean(0) for name, output in outputs.items()}
            unseen = inputs["lines"][row] > example.window.lines[marked.places[0]]
            unseen[marked.places] = True
            loss = loss + _loss_of_statement(means, marked, unseen)
    return loss / inputs["lines"].numel()


def _loss_of_uses(chances: Tensor, batch: list[Example]) -> Tensor:
    """Whether a token is kept matters more than why it is not."""
    exact = torch.zeros(chances.shape, dtype=torch.bool)
    for row, example in enumerate(batch):
        for place, uses in example.allowed.items():
            exact[row, place, uses] = True
    chances, exact = chances[labelled := exact.any(-1)], exact[labelled]
    rough = exact.clone()
    rough[exact[:, CONTINUES + 1 :].any(-1), CONTINUES + 1 :] = True
    roughly, exactly = (-chances.masked_fill(~right, HIDDEN).logsumexp(-1) for right in (rough, exact))
    return ((0.8 * roughly + 0.2 * exactly) * (1 + exact[:, BEGINS].float())).sum()


def _loss_of_statement(means: dict[str, Tensor], marked: Marked, unseen: Tensor) -> Tensor:
    def choice(scores: Tensor, right: int) -> Tensor:
        return -scores.log_softmax(-1)[right]

    def yes_or_no(name: str, right: bool) -> Tensor:
        return functional.binary_cross_entropy_with_logits(means[name][0], torch.tensor(float(right)))

    fact = marked.fact
    loss = 1.5 * choice(means["sorts"], SORTS.index(fact.sort)) + 1.5 * yes_or_no("answers", fact.answers)
    loss = loss + 0.6 * choice(means["categories"], CATEGORIES.index(fact.category))
    loss = loss + 20 * (means["importance"][0].sigmoid() - fact.importance) ** 2
    if marked.lead is not None:
        first, last = (marked.lead[0], marked.lead[-1]) if marked.lead else (0, 0)
        loss = loss + choice(means["lead_starts"].masked_fill(unseen, HIDDEN), first)
        loss = loss + choice(means["lead_ends"].masked_fill(unseen, HIDDEN), last)
    return loss + yes_or_no("names_subject", fact.lead.names_subject) if fact.lead else loss
