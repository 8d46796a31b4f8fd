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
