from typing import Any

from pydantic_core import to_json
from rest_framework.renderers import JSONRenderer


class FastJSONRenderer(JSONRenderer):
    """Python's encoder takes a twentieth of a context's time, mostly for its memories' dates."""

    def render(self, data: Any, *args: Any, **options: Any) -> bytes:
        return b"" if data is None else to_json(data, inf_nan_mode="null", fallback=self.encoder_class().default)
