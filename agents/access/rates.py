"""The limit on requests a minute."""

import time

from django.conf import settings

from agents.access.actor import Actor
from agents.base.digests import digests
from agents.errors import RateLimited
from agents.runtime import counters


def count_request(actor: Actor) -> None:
    """For each key, or on the pages for each person: a portal link must not use up its maker's share."""
    who = actor.key_id or digests("rate limit", f"{actor.tenant_id}:{actor.user}")[0]
    minute, second = divmod(int(time.time()), 60)
    if counters.count(f"requests:{who}:{minute}", 120) > settings.MAX_REQUESTS_PER_MINUTE:
        limit = f"{settings.MAX_REQUESTS_PER_MINUTE:,}"
        raise RateLimited(f"Over the limit of {limit} requests a minute. Try again in {60 - second} s.", 60 - second)
