from collections.abc import Mapping
from typing import IO, Any

from rest_framework.parsers import JSONParser

from agents.base.validation import check_nesting, too_deep


class BoundedJSONParser(JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return check_nesting(super().parse(stream, media_type, parser_context))
        except RecursionError:
            raise too_deep() from None
