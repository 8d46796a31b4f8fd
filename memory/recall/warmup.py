"""Readies the local models before the first request needs them."""

import logging

from agents.errors import ProviderError
from agents.providers.embeddings import LocalEmbedder, get_embedder
from agents.providers.local import LocalModel
from agents.providers.rerankers import get_reranker
from memory.reader.networks import load_networks

logger = logging.getLogger(__name__)


def _local_models() -> list[LocalModel]:
    models: list[object] = [get_embedder(), get_reranker()]
    return [model for model in models if isinstance(model, LocalModel)]


def fetch_local_models() -> None:
    """Raises, with advice, if one cannot be had. A remote model is not checked: it may come and go."""
    for model in _local_models():
        model.folder()


def warm_up(*, before_fork: bool = False) -> None:
    """What is loaded before a fork is in memory once, however many workers use it."""
    load_networks()
    for model in _local_models():
        if before_fork and not (isinstance(model, LocalEmbedder) and model.survives_fork):
            continue
        try:
            model.loaded()
        except ProviderError as error:
            logger.error("%s", error)
