"""Sends a sample with a key, a portal link or a session."""

import json
from io import BytesIO
from string import Template
from typing import NamedTuple

from asgiref.sync import async_to_sync
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.test.client import BOUNDARY, MULTIPART_CONTENT, RequestFactory, encode_multipart

from tests.security.seeding import MARKER, TENANT_MARKER


class Answer(NamedTuple):
    status: int
    location: str
    text: str  # headers and body


class Visitor:
    def __init__(self, seeded):
        self._seeded = seeded
        self._application = WSGIHandler()  # the test client's bookkeeping takes longer than most refusals

    def fill(self, text, link=None):
        return Template(text).substitute(self._seeded.ids, link=self._seeded.links.get(link))

    def secrets(self, *, is_in_the_tenant, also):
        """What no stranger may be shown."""
        found = {MARKER, TENANT_MARKER, also, *self._seeded.ids.values()} - {None}
        return found - {TENANT_MARKER} if is_in_the_tenant else found

    def send(self, method, address, body=None, *, as_form=False, key="none", link=None, session=None):
        secret, address = self._seeded.keys[key], self.fill(address, link)
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        if session:
            headers["Cookie"] = f"{settings.SESSION_COOKIE_NAME}={self._seeded.sessions[session]}"
        if as_form and body:
            form = {name: BytesIO(one) if isinstance(one, bytes) else self.fill(one) for name, one in body.items()}
            data, kind = encode_multipart(BOUNDARY, form), MULTIPART_CONTENT
        else:
            data, kind = "" if as_form or body is None else self.fill(json.dumps(body)), "application/json"
        request = RequestFactory().generic(method, address, data, kind, headers=headers)
        request._dont_enforce_csrf_checks = True  # which would hide whether anything else refuses a form
        response = self._application.get_response(request)
        content = async_to_sync(_streamed)(response) if response.streaming else response.content
        request.close()
        return Answer(response.status_code, response.get("Location", ""), f"{response.headers}{content.decode()}")


async def _streamed(response):
    return b"".join([block async for block in response.streaming_content])
