"""The judge's examples, and what it is penalised for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time
from functools import cache
from random import Random

import numpy as np
import torch
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from torch import Tensor
from torch.nn import functional

from memory.reader.inputs import Vocabulary
from memory.reader.labels import RELATIONS
from memory.reader.phrasing import standing_alone
from memory.reader.windows import Tokens, cue_of, pair_window
from memory.text.dates import spell_out
from memory.text.sentences import Span
from training.conversations import Fact, Message, Person
from training.fitting import in_batches, tensors_of
from training.networks import Judge
from training.pairs import Pair
from training.stages import pairs_in, people_in

BATCH_TOKENS = 800
EMBEDDER = "Xenova/all-MiniLM-L6-v2"
CHANCE_BY_NEARNESS = [10, 5, 3, 2, 1, 1, 1, 1]  # of being drawn as the fact that a statement does not end
TEMPTING, BEYOND_READING = 0.2, 0.02  # chances of an ending
ORDINARY_AFTER_MINING = 0.3
MINED_FOR_NEWS, MINED_FOR_OTHERS = 8, 2  # bystanders
AS_A_NOTE, WITH_DATES, RESTYLED = 0.12, 0.6, 0.3  # shares of the statements


@dataclass
class Example:
    window: Tokens
    relation: str


@dataclass(eq=False)
class Told:
    """A labelled fact, in the words that the reader should store."""

    fact: Fact
    message: Message
    text: str
    targets: list["Told"]
    bystanders: list["Told"]  # the nearest current facts that it leaves alone
    tempting: list["Told"] = field(default_factory=list)  # those of them that the judge would end
    is_mined: bool = False


@dataclass
class Compared:
    window: Tokens
    old: Told
    new: Told


@cache
def told_in(pattern: str, *, aside: bool = False) -> list[Told]:
    return [told for person in people_in(pattern, aside=aside) for told in told_by(person)]


@cache
def vector_of(text: str) -> np.ndarray:
    return next(iter(_embedder().embed([text])))


@cache
def _embedder() -> TextEmbedding:
    source = ModelSource(hf=EMBEDDER)
    TextEmbedding.add_custom_model(EMBEDDER, PoolingType.MEAN, True, source, 384, "onnx/model_quantized.onnx")
    return TextEmbedding(EMBEDDER, threads=1)


def told_by(person: Person) -> Iterator[Told]:
    numbered = {
        fact.number: Told(fact, message, _stored(fact, person.messages, place), [], [])
        for place, message in enumerate(person.messages)
        for fact in message.facts
    }
    versions: list[list[Told]] = []  # of each current fact, with its repeats
    for told in numbered.values():
        told.targets = [numbered[target.number] for target in told.fact.targets]
        touched = [old for same in versions if set(same) & set(told.targets) for old in same]
        versions = [same for same in versions if same[0] not in touched]
        others = [old for same in versions for old in same if old.message.name == told.message.name]
        others.sort(key=lambda old: -np.dot(vector_of(old.text), vector_of(told.text)))
        told.bystanders = others[: len(CHANCE_BY_NEARNESS)]
        versions.append([told] if told.fact.relation == "ends" else [told, *touched])
        yield told


def _stored(fact: Fact, messages: list[Message], place: int) -> str:
    parts = {}
    if fact.answers:
        parts["question"] = cue_of(reply := messages[place - 1].text).of(reply)
    if lead := fact.lead:
        parts["subject" if lead.names_subject else "stem"] = Span(*lead.span).of(messages[place - lead.lines_back].text)
    return standing_alone(Span(*fact.span).of(messages[place].text), **parts)


@torch.no_grad()
def mine(judge: Judge, vocabulary: Vocabulary, pattern: str) -> None:
    """Find the facts that the judge would wrongly end. In use they are rare, and in a fair sample rarer still.

    It also drops the lesser endings that two statements alone give no sign of, which only teach it to guess.
    """
    looked_at = [
        Compared(pair_window(vocabulary.tokenizer, old.text, told.text), old, told)
        for told in told_in(pattern)
        for old in (
            *told.bystanders[: MINED_FOR_NEWS if told.fact.relation == "ends" else MINED_FOR_OTHERS],
            *told.targets * (told.fact.relation == "ends" and len(told.targets) > 1),
        )
    ]
    for told in told_in(pattern):
        told.tempting, told.is_mined = [], True
    for batch in in_batches(looked_at, 2 * BATCH_TOKENS, Random(0)):
        inputs = tensors_of(vocabulary, batch)
        states, related = judge.screen(**inputs)
        chances, passed = torch.zeros(len(batch)), related.sigmoid() > TEMPTING / 2
        if passed.any():
            chances[passed] = judge(states[passed], inputs["lines"][passed]).softmax(-1)[:, RELATIONS.index("ends")]
        for pair, chance in zip(batch, chances.tolist(), strict=True):
            if pair.old not in pair.new.targets:
                pair.new.tempting += [pair.old] * (chance > TEMPTING)
            elif chance < BEYOND_READING and len(pair.new.targets) > 1:
                pair.new.targets.remove(pair.old)


def _pairs_from(facts: Sequence[Told], random: Random) -> Iterator[Pair]:
    """Each labelled relation, and for each fact one that it leaves alone, drawn afresh each time."""
    for told in facts:
        for old in told.targets:
            yield Pair(worded(old, random), worded(told, random), str(told.fact.relation))
        for old in told.tempting:
            yield Pair(worded(old, random), worded(told, random), "new")
        if told.bystanders and (not told.is_mined or random.random() < ORDINARY_AFTER_MINING):
            old = random.choices(told.bystanders, CHANCE_BY_NEARNESS[: len(told.bystanders)])[0]
            yield Pair(worded(old, random), worded(told, random), "new")


def worded(told: Told, random: Random) -> str:
    text = told.fact.sentence if random.random() < AS_A_NOTE and not told.message.name else told.text
    if told.fact.sort in ("fact", "instruction") or random.random() > WITH_DATES:
        return text
    return spell_out(text, datetime.combine(told.message.day, time(12), UTC), ahead=told.fact.sort in ("plan", "task"))


def restyled(text: str, random: Random) -> str:
    """A capital or a full stop must not matter."""
    if random.random() < RESTYLED:
        text = text.removesuffix(".") if text.endswith(".") else text + "." * text[-1].isalnum()
    return standing_alone(text) if random.random() > RESTYLED else text


def examples(vocabulary: Vocabulary, pattern: str, random: Random) -> list[Example]:
    return [
        Example(
            pair_window(vocabulary.tokenizer, restyled(pair.earlier, random), restyled(pair.later, random)),
            pair.relation,
        )
        for pair in [*pairs_in(pattern), *_pairs_from(told_in(pattern), random)]
    ]


def loss_of(judge: Judge, vocabulary: Vocabulary, batch: list[Example]) -> Tensor:
    inputs = tensors_of(vocabulary, batch)
    right = torch.tensor([RELATIONS.index(example.relation) for example in batch])
    states, related = judge.screen(**inputs)
    screening = functional.binary_cross_entropy_with_logits(related, (right != RELATIONS.index("new")).float())
    return functional.cross_entropy(judge(states, inputs["lines"]), right, label_smoothing=0.01) + 0.3 * screening
