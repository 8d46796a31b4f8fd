"""Optional second opinion on the best candidates, from a model that reads query and text together."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
from django.conf import settings
from numpy.typing import ArrayLike, NDArray

from agents.errors import ProviderError
from agents.providers import remote
from agents.providers.choice import build
from agents.providers.local import LocalModel
from agents.scope import release_connection

LARGEST_LOG_ODDS = 12


class Reranker(Protocol):
    """What RECALLERY_RERANKER may name. It is built once, with no arguments."""

    def rerank(self, query: str, texts: Sequence[str]) -> ArrayLike:
        """For each text, the log-odds that it answers the query."""


class LocalReranker(LocalModel):
    def __init__(self) -> None:
        super().__init__(settings.RERANKER_MODEL or "Xenova/ms-marco-MiniLM-L-6-v2", settings.RERANKER_FILE)

    def rerank(self, query: str, texts: Sequence[str]) -> ArrayLike:
        return list(self.loaded().rerank(query, list(texts), batch_size=4))

    def load(self, **options: Any) -> Any:
        from fastembed.common.model_description import ModelSource
        from fastembed.rerank.cross_encoder import TextCrossEncoder

        if all(known["model"] != self.name for known in TextCrossEncoder.list_supported_models()):
            TextCrossEncoder.add_custom_model(self.name, ModelSource(hf=self.repository), self.file)
        return TextCrossEncoder(self.name, **options)


class HttpReranker:
    """Speaks the rerank protocol of Cohere, Jina, vLLM and llama.cpp."""

    def __init__(self) -> None:
        if not settings.RERANKER_URL:
            raise ProviderError("Set RECALLERY_RERANKER_URL to the rerank endpoint.", transient=False)

    def rerank(self, query: str, texts: Sequence[str]) -> ArrayLike:
        request = {
            "model": settings.RERANKER_MODEL,
            "query": query,
            "documents": list(texts),
            "top_n": len(texts),
        }
        with remote.calling("rerank endpoint"):
            client = remote.client(settings.RERANKER_URL, settings.RERANKER_API_KEY)
            reply: Any = client.post(settings.RERANKER_URL, body=request, cast_to=object)
            by_index = {result["index"]: float(result["relevance_score"]) for result in reply["results"]}
            scores = np.array([by_index[index] for index in range(len(texts))])
        if scores.min() < 0 or scores.max() > 1:
            return scores  # already log-odds, as llama.cpp sends them
        scores = scores.clip(1e-6, 1 - 1e-6)
        return np.log(scores / (1 - scores))


@cache
def get_reranker() -> Reranker | None:
    if not settings.RERANKER:
        return None
    return build("RECALLERY_RERANKER", settings.RERANKER, local=LocalReranker, http=HttpReranker)


def rerank(reranker: Reranker, query: str, texts: Sequence[str]) -> NDArray[np.float64]:
    release_connection()
    scores = np.asarray(reranker.rerank(query, texts), dtype=np.float64)
    if scores.shape != (len(texts),) or np.isnan(scores).any():
        raise ProviderError("The reranker did not return one score for each text.")
    return scores.clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
