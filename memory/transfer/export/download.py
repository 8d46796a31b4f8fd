"""Sends an export as an HTTP download."""

import io
import tempfile
from collections.abc import AsyncIterator
from typing import IO

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse

from agents.access.actor import Actor
from agents.scope import release_connection
from memory.transfer.export.writing import export_user

BLOCK = 1024 * 1024
FILES = {"json": ("application/json", "json"), "csv": ("text/csv", "csv"), "markdown": ("text/markdown", "md")}


def download(actor: Actor, user: str, format: str) -> StreamingHttpResponse:
    """Written out first, so that a slow download holds no transaction open."""
    kind, suffix = FILES[format]
    text = io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="")  # noqa: SIM115
    export_user(actor, user, text, format)
    file = text.detach()
    release_connection()
    headers = {
        "Content-Disposition": f'attachment; filename="recallery-export.{suffix}"',
        "Content-Length": str(file.tell()),
        "Cache-Control": "no-store",
    }
    return StreamingHttpResponse(_blocks(file), content_type=f"{kind}; charset=utf-8", headers=headers)


async def _blocks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Django would read a file response whole before sending any of it."""
    with file:
        file.seek(0)
        while block := await sync_to_async(file.read)(BLOCK):
            yield block
