from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

from agents.validation import inner_values


class BoundedJSONParser(JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        too_deep = ParseError(f"Over the limit of {settings.MAX_JSON_DEPTH} levels of JSON nesting.")
        try:
            data = super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise too_deep from None
        level = [data]
        for _ in range(settings.MAX_JSON_DEPTH):
            level = inner_values(level)
        if any(isinstance(item, dict | list) for item in level):
            raise too_deep
        return data
