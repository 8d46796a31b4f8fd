"""Reads files as people really save them."""

import codecs
import json
from pathlib import Path
from typing import Any

from agents.errors import Invalid


def read_json(path: Path) -> Any:
    try:
        # Not strict: people paste line breaks and tabs into strings.
        return json.loads(decode(path.read_bytes()), strict=False)
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from error
    except json.JSONDecodeError as error:
        raise Invalid(f"{path} is not JSON: {error.msg} at line {error.lineno}, column {error.colno}.") from error
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not JSON text in UTF-8, UTF-16 or Windows-1252.") from error


def decode(raw: bytes) -> str:
    if raw.startswith(codecs.BOM_UTF8) or (encoding := json.detect_encoding(raw)) == "utf-8":
        try:
            return raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            # Mostly valid UTF-8 is a damaged file, which another encoding would garble throughout.
            if not raw.decode("utf-8", "ignore").isascii():
                raise
            return raw.decode("cp1252")
    return raw.decode(encoding)
