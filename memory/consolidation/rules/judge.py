"""The built-in judge, which needs no language model."""

from collections.abc import Sequence
from contextlib import suppress

from agents.errors import ProviderError
from agents.providers.embeddings import embed
from agents.scope import tenant_scope
from memory.consolidation.candidates import Candidate, Judgement, Meanings, Neighbour
from memory.consolidation.neighbours import find_neighbours
from memory.consolidation.rules.statements import Statement
from memory.consolidation.rules.verdicts import verdict_on
from memory.models import Collection
from memory.store.vectors import Vectors

STUDIED_NEIGHBOURS = 8


class RuleJudge:
    def __init__(self) -> None:
        self._meanings: Meanings = {}

    def study(self, collection: Collection | None, candidates: Sequence[Candidate], vectors: Vectors) -> None:
        """Embed the phrases that the rules will compare. Only what is worded as a change needs any."""
        statements = [Statement(candidate.memory, news=candidate.news) for candidate in candidates]
        news = [statement for statement in statements if statement.claim.changed or statement.claim.ends]
        if not news or not vectors.model:
            return
        if collection:
            with tenant_scope(collection.tenant_id, fixed_plans=True):
                near = [
                    find_neighbours(collection, new.memory, vectors.comparable(collection, new.memory)) for new in news
                ]
            statements += [Statement(neighbour.memory) for found in near for neighbour in found[:STUDIED_NEIGHBOURS]]
        subjects = {new.claim.subject for new in news}
        phrases = list(
            {phrase for statement in statements if statement.claim.subject in subjects for phrase in statement.phrases}
        )
        if phrases and len(statements) > 1:
            with suppress(ProviderError):  # the rules then go by words alone, and retire less
                self._meanings = dict(zip(phrases, embed(phrases).vectors, strict=True))

    def judge(self, candidate: Candidate, neighbours: Sequence[Neighbour]) -> Judgement:
        return verdict_on(candidate.memory, neighbours, self._meanings, news=candidate.news)
