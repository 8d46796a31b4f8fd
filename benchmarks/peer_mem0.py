"""Mem0 in its own environment, driven by `speed.py`: one JSON request a line in, one timed reply a line out."""

import json
import os
import sys
import time
from typing import Any


def open_mem0(database: str, folder: str) -> Any:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
    from mem0 import Memory

    return Memory.from_config(
        {
            "vector_store": {
                "provider": "pgvector",
                "config": {"connection_string": database, "embedding_model_dims": 384},
            },
            "embedder": {"provider": "huggingface", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}},
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},  # built, and never called
            "history_db_path": f"{folder}/history.db",
        }
    )


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    memory = open_mem0(*sys.argv[1:])
    for line in sys.stdin:
        request = json.loads(line)
        began = time.perf_counter()
        if "messages" in request:
            messages = [{"role": "user", "content": text} for text in request["messages"]]
            found = memory.add(messages, user_id=request["user"], infer=False)
        else:
            found = memory.search(request["query"], filters={"user_id": request["user"]}, top_k=10)
        seconds = time.perf_counter() - began
        print(
            json.dumps({"seconds": seconds, "ids": [row["id"] for row in found["results"]]}), file=replies, flush=True
        )


if __name__ == "__main__":
    main()
