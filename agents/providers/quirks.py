"""What a process has found out about a model, so that a request that it refuses is not sent again with each turn."""

from enum import StrEnum

from django.core.cache import caches

from agents.base.digests import digests
from agents.providers.remote import Endpoint

REMEMBERED_SECONDS = 15 * 60  # a refusal may have had another cause


class Quirk(StrEnum):
    NO_TOOLS = "no_tools"
    NO_STREAM_OPTIONS = "no_stream_options"
    NO_BOUNDS_IN_SCHEMAS = "no_bounds_in_schemas"
    NO_SCHEMAS = "no_schemas"
    TOOLS_ONLY_WITHOUT_REASONING = "tools_only_without_reasoning"
    OMITS_OPENING_THINK_TAG = "omits_opening_think_tag"


class Quirks:
    def __init__(self, tenant_id: int | None, endpoint: Endpoint, model: str) -> None:
        # By tenant, so that what one provokes changes nothing for another.
        self._prefix = digests("quirks", f"{tenant_id} {endpoint.url} {endpoint.key} {model}")[0]

    def __contains__(self, quirk: Quirk) -> bool:
        return caches["local"].get(f"{self._prefix}:{quirk}", False)

    def add(self, quirk: Quirk) -> None:
        caches["local"].set(f"{self._prefix}:{quirk}", True, REMEMBERED_SECONDS)
