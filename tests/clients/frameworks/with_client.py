"""The client, over a connection that loses the first answer to each request."""

import asyncio
from datetime import UTC, datetime

import httpx2
from recallery_client import AsyncRecallery, Recallery, RecalleryError, calls, client
from scenario import USER

calls.FIRST_WAIT, client.PAGE = 0, 2


class Lossy(httpx2.HTTPTransport):
    sent = []

    def handle_request(self, request):
        response = super().handle_request(request)
        self.sent.append(request)
        if self.sent.count(request) == 1:
            response.close()
            raise httpx2.ReadError("Lost")
        return response


def failure(call):
    try:
        call()
    except RecalleryError as error:
        return error
    raise AssertionError("It did not fail.")


with Recallery() as plain, Recallery() as lossy:
    lossy._http = httpx2.Client(transport=Lossy())
    yes = {"role": "user", "content": "Yes", "at": datetime(2025, 1, 2, tzinfo=UTC)}
    for _ in range(2):
        lossy.add_messages([yes], session="s", user=USER)
    lossy.chat("Do I row?", user=USER, session="s")
    for text in ("I keep bees.", "I play the oboe.", "I speak Welsh."):
        memory = lossy.remember(text, user=USER)

    assert len(plain.in_session("GET", "messages", session="s", user=USER)["results"]) == 4
    assert len(lossy.memories(user=USER, kind=["semantic"])) == 3
    assert lossy.correct(memory["id"], pinned=True)["pinned"]
    assert failure(lambda: lossy.forget(user=USER, query="I play the oboe")).status is None
    assert sum(request.url.path.endswith("forget") for request in Lossy.sent) == 1
    refused = failure(lambda: plain.recall("x", user=USER, colour="red"))
    assert (refused.status, refused.code, "colour" in str(refused)) == (400, "invalid", True)


async def main():
    async with AsyncRecallery() as waiting:
        answer, profile = await asyncio.gather(waiting.answer("Do I keep bees?", user=USER), waiting.profile(user=USER))
        assert ("bees" in answer["answer"], "Welsh" in profile["text"]) == (True, True)
        assert await waiting.agenda(user=USER) == {"tasks": [], "upcoming": []}


asyncio.run(main())
kept = AsyncRecallery()
assert asyncio.run(kept.users()) == asyncio.run(kept.users())
