"""Measures the reader's weights on the people and pairs that training sets aside. The thresholds come from this."""

import argparse
from collections import Counter
from collections.abc import Iterator

from memory.reader.relations import chance_of_answering, compare
from memory.reader.statements import Statement, read_message
from memory.reader.windows import Utterance
from memory.text.sentences import Span
from training.answering import asked_in, attributed
from training.conversations import Person
from training.judging import told_in
from training.stages import pairs_in, people_in

EVERYTHING = r".*"
THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def tagger_outcomes(person: Person) -> Iterator[tuple[str, bool, str]]:
    """A measure, whether it was met, and what about."""
    for place, message in enumerate(person.messages):
        if not message.by_user:
            continue
        said = [earlier for earlier in person.messages[: place + 1] if earlier.day == message.day]
        *before, line = (Utterance(one.text, one.by_user, one.name) for one in said)
        found = [read for read in read_message(line, before) if isinstance(read, Statement)]
        about = f"{message.text} => {[read.text for read in found]}"
        if not message.facts:
            yield "messages with no fact left out", not found, about
        for fact in message.facts:
            matches = [read for read in found if read.span.overlaps(Span(*fact.span))]
            yield "facts found", bool(matches), about
            if matches:
                yield "of the right sort", matches[0].sort == fact.sort, f"{matches[0].sort}, not {fact.sort}: {about}"


def measure_tagger(*, show_failures: bool) -> None:
    met: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    for person in people_in(EVERYTHING, aside=True):
        for measure, is_met, about in tagger_outcomes(person):
            met[measure], tried[measure] = met[measure] + is_met, tried[measure] + 1
            if show_failures and not is_met:
                print(f"{measure}: {about!r}")
    for measure in tried:
        print(f"{met[measure]}/{tried[measure]} {measure}")


def measure_judge(*, show_failures: bool) -> None:
    written = [(pair.earlier, pair.later, pair.relation == "ends") for pair in pairs_in(EVERYTHING, aside=True)]
    told = [
        (old.text, new.text, old in new.targets and new.fact.relation == "ends")
        for new in told_in(EVERYTHING, aside=True)
        for old in (*new.targets, *new.bystanders)
    ]
    for name, pairs in (("Pairs", written), ("Conversations", told)):
        judged = [(compare(earlier, later).ends, ends, earlier, later) for earlier, later, ends in pairs]
        endings = sum(ends for _, _, ends in pairs)
        for threshold in THRESHOLDS:
            right, wrong = (sum(one[0] >= threshold and one[1] == ends for one in judged) for ends in (True, False))
            print(f"{name} at {threshold}: {right}/{endings} endings, {wrong}/{len(pairs) - endings} others ended")
        for chance, ends, earlier, later in judged * show_failures:
            if (chance > 0.6) != ends:
                print(f"{'Missed' if ends else 'Ended'} {chance:.2f}: {earlier} => {later}")


def measure_answerer(*, show_failures: bool) -> None:
    """Of each question's answers and its eight nearest other facts, the likeliest."""
    best = []
    for asked in asked_in(EVERYTHING, aside=True):
        facts = [*asked.answers, *asked.others]
        chances = [chance_of_answering(attributed(told, told.text), asked.text) for told in facts]
        chance, place = max(zip(chances, range(len(facts)), strict=True))
        best.append((chance, bool(asked.answers), place < len(asked.answers)))
        if show_failures and (chance > 0.5) != best[-1][2]:
            print(f"{chance:.2f}: {asked.text} => {facts[place].text}")
    answerable = sum(has_answer for _, has_answer, _ in best)
    for threshold in THRESHOLDS:
        right = sum(chance >= threshold and is_right for chance, _, is_right in best)
        silent = sum(chance < threshold and not has_answer for chance, has_answer, _ in best)
        print(f"Questions at {threshold}: {right}/{answerable} answered, {silent}/{len(best) - answerable} abstained")


MEASURES = {"tagger": measure_tagger, "judge": measure_judge, "answerer": measure_answerer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(MEASURES))
    parser.add_argument("--failures", action="store_true", help="show each label that is missed")
    options = parser.parse_args()
    for name in [options.only] if options.only else MEASURES:
        MEASURES[name](show_failures=options.failures)


if __name__ == "__main__":
    main()
