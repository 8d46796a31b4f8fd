"""Readies the local models before the first request needs them."""

import logging

from agents.errors import ProviderError
from agents.providers.embeddings import get_embedder
from agents.providers.local import LocalModel
from agents.providers.rerankers import get_reranker

logger = logging.getLogger(__name__)


def _local_models() -> list[LocalModel]:
    models: list[object] = [get_embedder(), get_reranker()]
    return [model for model in models if isinstance(model, LocalModel)]


def fetch_local_models() -> None:
    """Raises, with advice, if one cannot be had. A remote model is not checked: it may come and go."""
    for model in _local_models():
        model.folder()


def warm_up() -> None:
    for model in _local_models():
        try:
            model.loaded()
        except ProviderError as error:
            logger.error("%s", error)
