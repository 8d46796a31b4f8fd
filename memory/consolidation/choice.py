"""Chooses the extractor and the judge. No other module knows the built-in ones."""

from collections.abc import Sequence

from django.conf import settings

from agents.errors import ProviderError
from agents.models import Agent, Extraction
from agents.providers.choice import build
from agents.providers.language import memory_model
from memory.consolidation.builtin.extractor import ReaderExtractor
from memory.consolidation.builtin.judge import ReaderJudge
from memory.consolidation.candidates import Candidate, Extractor, Judge, Transcript
from memory.consolidation.model.extractor import ModelExtractor
from memory.consolidation.model.judge import ModelJudge
from memory.consolidation.withholding import extract_without_secrets
from memory.conversations.run_queue import uses_model


def extractor_for(agent: Agent) -> Extractor:
    if agent.extractor == Extraction.AUTO and settings.EXTRACTOR:
        return build("RECALLERY_EXTRACTOR", settings.EXTRACTOR, rules=ReaderExtractor, model=ModelExtractor)
    if uses_model(agent) and not memory_model(agent):
        raise ProviderError("This agent extracts with a model, and none is connected.", transient=False)
    return ModelExtractor() if uses_model(agent) else ReaderExtractor()


def is_built_in(extractor: Extractor) -> bool:
    return isinstance(extractor, ReaderExtractor)


def built_in_extractor() -> Extractor:
    return ReaderExtractor()


def others_words(transcript: Transcript, learned: Sequence[Candidate]) -> list[Candidate]:
    """What the built-in reader takes for pasted or quoted, unless another extractor has learned from it."""
    cited = [said for candidate in learned if not candidate.rejection for said in candidate.said_in]
    return [
        found
        for found in extract_without_secrets(ReaderExtractor(), transcript)
        if found.is_borrowed
        and not any(message == found.said_in[0][0] and span.overlaps(found.said_in[0][1]) for message, span in cited)
    ]


def built_in_judge() -> ReaderJudge:
    """The one that calls no language model, for direct writes and upkeep."""
    return ReaderJudge()


def judge_for(extractor: Extractor, transcript: Transcript) -> Judge:
    """A model judges what a model has extracted."""
    return ModelJudge(transcript, ReaderJudge()) if isinstance(extractor, ModelExtractor) else ReaderJudge()
