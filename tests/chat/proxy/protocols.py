"""A minimal client of each protocol, which keeps a history as that protocol's SDKs do."""

import json

from asgiref.sync import async_to_sync
from django.test import Client

WEATHER = {"name": "weather", "parameters": {"type": "object", "properties": {"city": {"type": "string"}}}}


def events_of(response):
    async def read():
        return b"".join([block async for block in response.streaming_content]).decode()

    data = [line[6:] for line in async_to_sync(read)().split("\n") if line.startswith("data: ")]
    return [json.loads(one) for one in data if one != "[DONE]"]


class Protocol:
    """`turn` answers every tool call with "sunny", and returns the text that a user would see."""

    def __init__(self, api, *, stream=False, headers=None, **fields):
        self.history, self.stream, self.fields = [], stream, fields
        self.headers = {"Authorization": f"Bearer {api.key}"} | (headers or {})

    def post(self, **fields):
        body = {"model": "default", "stream": self.stream} | self.body() | self.fields | fields
        return Client().post(self.path, body, "application/json", headers=self.headers)

    def send(self, **fields):
        response = self.post(**fields)
        assert response.status_code == 200, response.content
        self.reply = self.assembled(events_of(response)) if self.stream else response.json()
        return self.take(self.reply)

    def turn(self, text):
        self.history.append({"role": "user", "content": text})
        while True:
            shown, self.called = self.send(), [*getattr(self, "called", []), *(calls := self.calls())]
            if not calls:
                return shown
            self.history += self.results([key for key, _ in calls])


class ChatCompletions(Protocol):
    path = "/openai/v1/chat/completions"

    def body(self):
        return {"user": "a", "messages": self.history, "tools": [{"type": "function", "function": WEATHER}]}

    def assembled(self, chunks):
        choices = [choice for chunk in chunks for choice in chunk["choices"]]
        calls = {}
        for piece in (piece for choice in choices for piece in choice["delta"].get("tool_calls") or ()):
            call = calls.setdefault(piece["index"], piece | {"function": piece["function"] | {"arguments": ""}})
            call["function"]["arguments"] += piece["function"]["arguments"]
        text = "".join(choice["delta"].get("content") or "" for choice in choices)
        return {"choices": [choices[-1] | {"message": {"content": text, "tool_calls": list(calls.values())}}]}

    def take(self, reply):
        """Like LangChain, it keeps only the fields that OpenAI has."""
        message = reply["choices"][0]["message"]
        calls = [{name: call[name] for name in ("id", "type", "function")} for call in message.get("tool_calls") or ()]
        self.history.append(
            {"role": "assistant", "content": message["content"]} | ({"tool_calls": calls} if calls else {})
        )
        return message["content"]

    def calls(self):
        return [
            (call["id"], json.loads(call["function"]["arguments"])) for call in self.history[-1].get("tool_calls", ())
        ]

    def results(self, ids):
        return [{"role": "tool", "tool_call_id": key, "content": "sunny"} for key in ids]


class Responses(Protocol):
    path = "/openai/v1/responses"

    def body(self):
        return {"user": "a", "input": self.history, "tools": [{"type": "function", **WEATHER}]}

    def assembled(self, events):
        reply = events[-1]["response"]
        assert [event["sequence_number"] for event in events] == list(range(len(events)))
        assert "".join(one["delta"] for one in events if one["type"].endswith("text.delta")) == self.text(reply)
        return reply

    def text(self, reply):
        return "".join(part["text"] for item in reply["output"] for part in item.get("content", ()))

    def take(self, reply):
        self.history += reply["output"]
        return self.text(reply)

    def calls(self):
        return [(item["call_id"], json.loads(item["arguments"])) for item in self.reply["output"] if "call_id" in item]

    def results(self, ids):
        return [{"type": "function_call_output", "call_id": key, "output": "sunny"} for key in ids]


class ResponsesById(Responses):
    def take(self, reply):
        self.history, self.fields["previous_response_id"] = [], reply["id"]
        return self.text(reply)


class ResponsesByReference(Responses):
    def take(self, reply):
        self.history += [{"type": "item_reference", "id": item["id"]} for item in reply["output"]]
        return self.text(reply)


class Anthropic(Protocol):
    path = "/anthropic/v1/messages"

    def body(self):
        tools = [{"name": "weather", "input_schema": WEATHER["parameters"]}]
        return {"metadata": {"user_id": "a"}, "max_tokens": 500, "messages": self.history, "tools": tools}

    def assembled(self, events):
        blocks = [event["content_block"] for event in events if event["type"] == "content_block_start"]
        for event in (event for event in events if event["type"] == "content_block_delta"):
            block, delta = blocks[event["index"]], event["delta"]
            block |= (
                {"text": block["text"] + delta["text"]}
                if "text" in delta
                else {"input": json.loads(delta["partial_json"])}
            )
        assert events[-1]["type"] == "message_stop"
        return events[0]["message"] | events[-2]["delta"] | {"content": blocks}

    def take(self, reply):
        self.history.append({"role": "assistant", "content": reply["content"]})
        return "".join(block.get("text", "") for block in reply["content"])

    def calls(self):
        return [(block["id"], block["input"]) for block in self.reply["content"] if block["type"] == "tool_use"]

    def results(self, ids):
        return [
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": key, "content": "sunny"} for key in ids],
            }
        ]


PROTOCOLS = [ChatCompletions, Responses, Anthropic]


def transcripts(api):
    sessions = [session["id"] for session in api.get("sessions", user="a").json()["results"]][::-1]
    return [api.transcript(session=session) for session in sessions]
