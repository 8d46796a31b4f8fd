"""Turns texts into unit vectors, with a local ONNX model or an OpenAI-compatible endpoint."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, TypeVar

import numpy as np
from django.conf import settings
from numpy.typing import ArrayLike, NDArray

from agents.base import metrics
from agents.base.breaker import Breaker
from agents.errors import ProviderError, ProviderTimeout
from agents.providers import remote
from agents.providers.choice import build
from agents.providers.local import LocalModel
from agents.scope import release_connection

Vector = NDArray[np.float32]
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_PARALLEL = 4
KEPT_FOR_A_REQUEST = 8  # texts
MAX_DIMENSIONS = 16_000  # pgvector's limit
Result = TypeVar("Result")


class Embedder(Protocol):
    """What RECALLERY_EMBEDDER may name. It is built once, with no arguments."""

    name: str  # stored with the vectors; must change whenever they would

    def embed(self, texts: Sequence[str]) -> ArrayLike: ...


@dataclass(frozen=True)
class Embeddings:
    model: str
    vectors: Vector  # one row for each text


_of_this_request: ContextVar[dict[str, Embeddings] | None] = ContextVar("embeddings", default=None)


class LocalEmbedder(LocalModel):
    def __init__(self) -> None:
        super().__init__(settings.EMBEDDING_MODEL or DEFAULT_MODEL, settings.EMBEDDING_FILE)
        self.name += f":{settings.EMBEDDING_POOLING}"

    def embed(self, texts: Sequence[str]) -> ArrayLike:
        model = self.loaded()

        # The int8 model scales its activations for each batch, so only a batch of one gives a text
        # the same vector whatever is stored with it. With no padding, that is also the fastest.
        def embed_one(text: str) -> Any:
            return next(iter(model.embed([text])))

        if len(texts) == 1:
            return [embed_one(texts[0])]
        longest_first = sorted(texts, key=len, reverse=True)  # so that the threads finish together
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_PARALLEL)) as pool:
            vectors = dict(zip(longest_first, pool.map(embed_one, longest_first), strict=True))
        return [vectors[text] for text in texts]

    def load(self, **options: Any) -> Any:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        if all(known["model"] != self.name for known in TextEmbedding.list_supported_models()):
            pooling = PoolingType(settings.EMBEDDING_POOLING.upper())
            TextEmbedding.add_custom_model(self.name, pooling, True, ModelSource(hf=self.repository), 0, self.file)
        return TextEmbedding(self.name, **options)


class OpenAIEmbedder:
    BATCH = 32  # the most that Text Embeddings Inference takes by default

    def __init__(self) -> None:
        self.name = settings.EMBEDDING_MODEL or "text-embedding-3-small"
        self._hanging = Breaker("embedder")

    def embed_in_haste(self, texts: Sequence[str]) -> ArrayLike:
        if self._hanging.is_resting:
            raise ProviderTimeout("The embedding endpoint did not answer in time.")
        seconds = settings.EMBEDDING_WAIT * (1 + min(len(texts), self.BATCH) // 8)
        try:
            return self.embed(texts, timeout=min(seconds, settings.MODEL_TIMEOUT), max_retries=0)
        except ProviderTimeout:
            self._hanging.trip()
            raise

    def embed(self, texts: Sequence[str], **options: Any) -> ArrayLike:
        if settings.EMBEDDING_BASE_URL:
            # The chat provider's key is not for another server.
            client = remote.client(settings.EMBEDDING_BASE_URL, settings.EMBEDDING_API_KEY)
        else:
            client = remote.client(settings.OPENAI_BASE_URL, settings.EMBEDDING_API_KEY or settings.OPENAI_API_KEY)
        client, vectors = client.with_options(**options) if options else client, []
        for start in range(0, len(texts), self.BATCH):
            batch = list(texts[start : start + self.BATCH])
            with remote.calling("embedding endpoint"):
                reply = client.embeddings.create(model=self.name, input=batch, encoding_format="float")
                vectors += [item.embedding for item in sorted(reply.data, key=lambda item: item.index or 0)]
        return vectors


@cache
def get_embedder() -> Embedder:
    return build("RECALLERY_EMBEDDER", settings.EMBEDDER, local=LocalEmbedder, openai=OpenAIEmbedder)


def embedder_name() -> str:
    """Stored with the vectors, before their size. A passage prefix changes them, so it is a part of it."""
    prefix = settings.EMBEDDING_PASSAGE_PREFIX
    return f"{prefix}+{get_embedder().name}" if prefix else get_embedder().name


def embed(texts: Sequence[str], *, hurried: bool = False, as_queries: bool = False) -> Embeddings:
    """Turn texts into unit vectors. `hurried` is for a caller who has somebody waiting, and can do without."""
    embedder = get_embedder()
    prefix = settings.EMBEDDING_QUERY_PREFIX if as_queries else settings.EMBEDDING_PASSAGE_PREFIX
    texts = [f"{prefix} {text}" for text in texts] if prefix else texts
    known = _of_this_request.get()
    if known is None or len(texts) != 1:
        return _embed(embedder, texts, hurried)
    embeddings = known.get(texts[0]) or _embed(embedder, texts, hurried)
    if len(known) < KEPT_FOR_A_REQUEST:
        known[texts[0]] = embeddings
    return embeddings


def start_embedding(work: Callable[[], Result]) -> Future[Result] | None:
    """Have a local model begin on another core. Not a remote one, during whose call no connection may be held."""
    if not isinstance(get_embedder(), LocalEmbedder):
        return None
    return _query_threads(os.getpid()).submit(copy_context().run, work)


@cache
def _query_threads(process_id: int) -> ThreadPoolExecutor:
    """For each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(MOST_PARALLEL)


@contextmanager
def embedding_once() -> Iterator[None]:
    """Around a request, whose message is both a query and stored. Nothing is kept beyond it."""
    token = _of_this_request.set({})
    try:
        yield
    finally:
        _of_this_request.reset(token)


def _embed(embedder: Embedder, texts: Sequence[str], hurried: bool) -> Embeddings:
    release_connection(brief=isinstance(embedder, LocalEmbedder) and len(texts) == 1)
    answer = (
        embedder.embed_in_haste(texts) if hurried and isinstance(embedder, OpenAIEmbedder) else embedder.embed(texts)
    )
    try:
        vectors = np.asarray(answer, dtype=np.float32)
    except (TypeError, ValueError):
        raise _unusable("The embedder's answer is not a table of numbers.") from None
    if vectors.ndim != 2 or len(vectors) != len(texts) or vectors.shape[1] > MAX_DIMENSIONS:
        raise _unusable("The embedder did not return one vector for each text.")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    # A zero vector's cosine is NaN, which PostgreSQL ranks above every real match.
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise _unusable("The embedder returned an empty or non-finite vector.")
    return Embeddings(f"{embedder_name()}:{vectors.shape[1]}", vectors / lengths)


def _unusable(message: str) -> ProviderError:
    metrics.provider_errors.labels("embedding endpoint", "unusable").inc()
    return ProviderError(message)


def literal(vector: Vector) -> str:
    """As pgvector reads it."""
    return "[" + ",".join(["%.6f"] * len(vector)) % tuple(vector.tolist()) + "]"


def can_read(model: str, text: str) -> bool:
    """Whether a model's vector for this text means anything. To the default, all text in other scripts is alike."""
    if text.isascii() or not model.startswith(f"{DEFAULT_MODEL}:"):
        return True
    letters = [char for char in text if char.isalpha()]
    return sum(char <= "\u024f" for char in letters) * 2 > len(letters)
