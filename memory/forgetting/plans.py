"""Works out what has to go for some targets to be gone: their versions, copies, values, and what rests on them."""

from collections import defaultdict
from collections.abc import Collection as Ids
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from memory.forgetting.targets import Target
from memory.forgetting.values import Passage, questions_to, values_of
from memory.models import Kind, Memory, Message, Procedure, Source
from memory.store.reads import for_display, older_versions
from memory.text.parts import Part, narrowest, parts, without
from memory.text.sentences import Span, sentences
from memory.text.terms import terms
from memory.text.wording import Wording


@dataclass
class Plan:
    memories: dict[int, Memory] = field(default_factory=dict)  # that go whole
    cuts: dict[Memory, set[Part]] = field(default_factory=lambda: defaultdict(set))  # facts that lose a part
    said: list[Passage] = field(default_factory=list)  # words that go, besides those that the memories cite
    questions: list[Passage] = field(default_factory=list)  # they go with their answers, but give nothing away

    def take(self, ids: Iterable[int]) -> None:
        """These memories, with their older versions."""
        wanted = set(ids) - self.memories.keys()
        found = for_display(Memory.objects.filter(pk__in=wanted | older_versions(wanted))).order_by("pk")
        self.memories |= {memory.pk: memory for memory in found}
        for memory in self.cuts.keys() & self.memories.values():
            del self.cuts[memory]

    def take_words_from(self, fact: Memory, words: str) -> bool:
        """The part of a fact that has these words, or else all of it. False if it lacks them, or has lost them."""
        said = Wording(words)
        found = set(narrowest(fact.text, said.values or said.terms)) if said.terms else set()
        if not found or fact.pk in self.memories or found <= self.cuts.get(fact, set()):
            return False
        self.cut(fact, found)
        return True

    def cut(self, fact: Memory, going: set[Part]) -> None:
        self.cuts[fact] |= going
        is_spent = not terms(self.rest_of(fact).removeprefix(f"{fact.speaker}:"))
        # A question and its answer are two sentences, and one fact.
        is_spent |= fact.is_one_statement and any(part.span in list(sentences(fact.text)) for part in going)
        if is_spent or Procedure.objects.filter(memory=fact).exists():
            self.take([fact.pk])

    def rest_of(self, fact: Memory) -> str:
        return without(fact.text, [part.span for part in self.cuts[fact]])


def plan_for(collections: Ids[int], targets: Sequence[Target]) -> Plan:
    plan = Plan()
    plan.take(_with_copies(collections, [target.row.pk for target in targets if target.span is None]))
    for row, span in targets:
        if span and isinstance(row, Message):
            plan.said.append(Passage(row, span))
        elif span and isinstance(row, Memory):
            _plan_cut(collections, plan, row, span)
    cited = Source.objects.filter(memory__in=plan.memories).select_related("message")
    chosen = plan.said + [Passage(source.message, Span(source.start, source.end)) for source in cited]
    plan.said += values_of(sentence for said in chosen for sentence in _closing_sentences(said)).values()
    plan.questions = questions_to(chosen)
    return plan


def _closing_sentences(said: Passage) -> list[Passage]:
    return [Passage(said.message, span.moved(said.span.start)) for span in sentences(said.words)][-2:]


def _plan_cut(collections: Ids[int], plan: Plan, fact: Memory, span: Span) -> None:
    if fact.pk in plan.memories:
        return
    words = span.of(fact.text)
    others = set(_with_copies(collections, [fact.pk]))
    plan.cut(fact, {next((part for part in parts(fact.text) if part.span == span), Part(span, words))})
    for other in Memory.objects.filter(pk__in=others | older_versions(others)).exclude(pk=fact.pk):
        plan.take_words_from(other, words)


def _with_copies(collections: Ids[int], ids: list[int]) -> list[int]:
    """Another agent may have the same fact. Two records under the caller's own ids are two, whatever they say."""
    unnamed = Memory.objects.filter(collection__in=collections, external_id=None).exclude(kind=Kind.EXCERPT)
    wordings = list(unnamed.filter(pk__in=ids).values_list("fingerprint", flat=True))
    return [*ids, *unnamed.filter(fingerprint__in=wordings).values_list("pk", flat=True)]
