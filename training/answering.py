"""The answerer's examples, and what it is penalised for."""

from dataclasses import dataclass
from functools import cache
from itertools import groupby
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from memory.reader.inputs import Vocabulary
from memory.reader.windows import Tokens, pair_window
from training.fitting import tensors_of
from training.judging import CHANCE_BY_NEARNESS, Told, restyled, told_by, vector_of, worded
from training.networks import Answerer
from training.stages import people_in, questions_in

BATCH_TOKENS = 900
DRAWN = 2  # of the facts that answer a question, and of those that do not


@dataclass
class Asked:
    text: str
    answers: list[Told]
    others: list[Told]  # the nearest first


@dataclass
class Answered:
    window: Tokens
    is_right: bool


@cache
def asked_in(pattern: str, *, aside: bool = False) -> list[Asked]:
    asked, people = [], {person.name: person for person in people_in(".*", aside=aside)}
    for name, questions in groupby(questions_in(pattern, aside=aside), lambda question: question.person):
        facts = {told.fact.number: told for told in told_by(people[name])}
        for question in questions:
            others = [told for number, told in facts.items() if number not in question.answers]
            others.sort(key=lambda told: -np.dot(vector_of(told.text), vector_of(question.text)))
            answers = [facts[number] for number in question.answers]
            asked.append(Asked(question.text, answers, others[: len(CHANCE_BY_NEARNESS)]))
    return asked


def attributed(told: Told, text: str) -> str:
    return f"{told.message.name}: {text}" if told.message.name else text


def examples(vocabulary: Vocabulary, pattern: str, random: Random) -> list[Answered]:
    """They are drawn afresh each time."""
    drawn = []
    for asked in asked_in(pattern):
        others = dict.fromkeys(random.choices(asked.others, CHANCE_BY_NEARNESS[: len(asked.others)], k=DRAWN))
        for told in [*random.sample(asked.answers, min(len(asked.answers), DRAWN)), *others]:
            statement = attributed(told, restyled(worded(told, random), random))
            drawn.append(Answered(pair_window(vocabulary.tokenizer, statement, asked.text), told in asked.answers))
    return drawn


def loss_of(answerer: Answerer, vocabulary: Vocabulary, batch: list[Answered]) -> Tensor:
    inputs = tensors_of(vocabulary, batch)
    states, _ = answerer.screen(**inputs)
    right = torch.tensor([float(example.is_right) for example in batch])
    return functional.binary_cross_entropy_with_logits(answerer(states, inputs["lines"]), right)
