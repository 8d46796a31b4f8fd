"""The cache that processes share when CACHE_URL is set. Nothing fails when it does."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from django.core.cache import BaseCache, caches
from django.core.signals import setting_changed
from django.dispatch import receiver

from agents.base.breaker import Breaker

breaker = Breaker("cache")
T = TypeVar("T")


@cache
def shared() -> BaseCache:
    """Under ASGI, Django's own `cache` would connect anew for every request."""
    return caches.create_connection("default")


@receiver(setting_changed)
def _follow_settings(**details: Any) -> None:
    shared.cache_clear()


def use(action: Callable[[BaseCache], T]) -> T | None:
    return breaker.attempt(lambda: action(shared()))


def answers() -> bool:
    return use(lambda store: store.has_key("anything")) is not None


def count(key: str, seconds: int) -> int:
    """Adds one to a counter that lasts so long. While the shared cache is down, each process counts for itself."""

    def add_one(store: BaseCache) -> int:
        try:
            return store.incr(key)
        except ValueError:
            return 1 if store.add(key, 1, seconds) else store.incr(key)

    return use(add_one) or add_one(caches["local"])


def reset(keys: list[str]) -> None:
    use(lambda store: store.delete_many(keys))
    caches["local"].delete_many(keys)
