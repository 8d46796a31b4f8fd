"""Chooses the extractor and the judge. No other module knows the built-in rules."""

from django.conf import settings

from agents.errors import ProviderError
from agents.models import Agent, Extraction
from agents.providers.choice import build
from agents.providers.language import memory_model
from memory.consolidation.candidates import Extractor, Judge, Transcript
from memory.consolidation.model.extractor import ModelExtractor
from memory.consolidation.model.judge import ModelJudge
from memory.consolidation.rules.extractor import RuleExtractor
from memory.consolidation.rules.judge import RuleJudge


def uses_model(agent: Agent) -> bool:
    return agent.extractor == Extraction.MODEL or (agent.extractor == Extraction.AUTO and bool(memory_model(agent)))


def extractor_for(agent: Agent) -> Extractor:
    if agent.extractor == Extraction.AUTO and settings.EXTRACTOR:
        return build("RECALLERY_EXTRACTOR", settings.EXTRACTOR, rules=RuleExtractor, model=ModelExtractor)
    if uses_model(agent) and not memory_model(agent):
        raise ProviderError("This agent extracts with a model, and none is connected.", transient=False)
    return ModelExtractor() if uses_model(agent) else RuleExtractor()


def is_rule_based(extractor: Extractor) -> bool:
    return isinstance(extractor, RuleExtractor)


def rule_judge() -> Judge:
    """The one that calls no language model, for direct writes and upkeep."""
    return RuleJudge()


def judge_for(extractor: Extractor, transcript: Transcript) -> Judge:
    """A model judges what a model has extracted."""
    return ModelJudge(transcript, rule_judge()) if isinstance(extractor, ModelExtractor) else rule_judge()
