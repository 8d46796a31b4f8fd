"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
import zlib
from collections.abc import Iterable, Iterator, MutableSequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from uuid import uuid4

HEAD = {"id": "chatcmpl-scripted", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
USAGE = {"prompt_tokens": 70, "completion_tokens": 30, "total_tokens": 100}


@dataclass
class Raw:
    """An answer that is sent as it is."""

    body: object = None
    status: int = 200


def completion(content: str | None, finish_reason: str = "stop", **message: Any) -> Raw:
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return Raw(HEAD | {"object": "chat.completion", "choices": [choice], "usage": USAGE})


def calls(*wanted: tuple[str, Any], content: str | None = None) -> Raw:
    """Each is a tool's name and its arguments."""
    written = [
        {
            "id": f"call-{uuid4().hex[:6]}",
            "type": "function",
            "function": {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)},
        }
        for name, arguments in wanted
    ]
    return completion(content, "tool_calls", tool_calls=written)


@dataclass
class Stream:
    """Chunks that are sent as the iterable yields them. A string is a piece of text."""

    chunks: Iterable[Any]
    finish: str | None = "stop"

    def events(self) -> Iterator[dict[str, Any]]:
        for chunk in self.chunks:
            yield HEAD | {"choices": [{"index": 0, "delta": {"content": chunk} if isinstance(chunk, str) else chunk}]}
        if self.finish:
            yield HEAD | {"choices": [{"index": 0, "delta": {}, "finish_reason": self.finish}]}
            yield HEAD | {"choices": [], "usage": USAGE}


def word_vector(text: str, dimensions: int = 32) -> list[float]:
    vector = [0.01] * dimensions
    for word in text.lower().split():
        vector[zlib.crc32(word.strip(".?!").encode()) % dimensions] += 1
    return vector


class Stub:
    """`chat`, `embeddings` and `rerank` are each an answer, a list of them, or a function of the request."""

    def __init__(self) -> None:
        self.chat: Any = "Noted."
        self.embeddings: Any = lambda request: [word_vector(text) for text in request["input"]]
        self.rerank: Any = None
        self.mode: Any = None  # one of `provider_modes`
        self.refused: list[Any] = []  # the requests that it objected to
        self.requests: MutableSequence[Any] = []
        self.headers: MutableSequence[Any] = []
        self.hung_up = threading.Event()
        stub = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                stub.requests.append(request)
                stub.headers.append(self.headers)
                answer = stub.answer(self.path, request)
                if isinstance(answer, Stream):
                    return self.stream(answer)
                body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
                self.send_response(answer.status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def stream(self, answer: Stream) -> None:
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                try:
                    for event in answer.events():
                        self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
                except OSError:
                    stub.hung_up.set()

            def log_message(self, *args: Any) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def answer(self, path: str, request: dict[str, Any]) -> Raw | Stream:
        route = {"/v1/chat/completions": "chat", "/v1/embeddings": "embeddings", "/v1/rerank": "rerank"}[path]
        mode = self.mode if route == "chat" else None
        if mode and (objection := mode.objection(request)):
            self.refused.append(request)
            return objection
        answer = self._scripted(route, request)
        return mode.answer(request, answer) if mode and isinstance(answer, Raw) and answer.status == 200 else answer

    def _scripted(self, route: str, request: dict[str, Any]) -> Raw | Stream:
        script = getattr(self, route)
        if isinstance(script, list):
            script = script.pop(0)
        answer = script(request) if callable(script) else script
        if isinstance(answer, Raw | Stream):
            return answer
        if route == "chat":
            return completion(answer if isinstance(answer, str) else json.dumps(answer))
        if route == "embeddings":
            return Raw({"data": [{"index": index, "embedding": vector} for index, vector in enumerate(answer)]})
        return Raw({"results": [{"index": index, "relevance_score": score} for index, score in enumerate(answer)]})

    @property
    def prompts(self) -> list[Any]:
        return [request["messages"] for request in self.requests if "messages" in request]

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
