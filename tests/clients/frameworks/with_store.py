"""Our store answers as LangGraph's own does."""

import asyncio

from langgraph.store.memory import InMemoryStore
from recallery_client import Recallery
from recallery_client.langgraph import RecalleryStore
from scenario import USER

client = Recallery()
ours, theirs = RecalleryStore(client, user_at=1), InMemoryStore()
notes, work, others = (USER, f"{USER}-a"), (USER, f"{USER}-a", "work"), (USER, f"{USER}-b")
KEY = "3f2b8c1e-7a54-4d1b-9c3e-5e6f7a8b9c0d"

for store in (ours, theirs):
    store.put(notes, KEY, {"text": "Likes tea"})
    store.put(notes, KEY, {"text": "Drinks only coffee"})
    store.put(notes, "twin", {"text": "Drinks only coffee"})
    store.put(notes, "again", {"text": "Keeps bees"})
    store.delete(notes, "again")
    store.put(notes, "again", {"text": "Keeps bees"})
    store.delete(notes, "twin")
    store.delete(notes, "never there")
    store.put(work, "desk", {"floor": 3, "kit": {"screens": 2, "tags": ["a", "b"]}, "note": None})
    store.put(work, "empty", {}, index=False)
    store.put(others, KEY, {"text": "Plays the oboe", "floor": 1})


def shown(items):
    return sorted((item.namespace, item.key, item.value) for item in items if item)


for read in (
    lambda store: shown([store.get(notes, KEY), store.get(notes, "twin"), store.get(work, "desk")]),
    lambda store: shown(store.search(notes)),
    lambda store: shown(store.search((USER,), filter={"floor": 3})),
    lambda store: shown(store.search(others, filter={"floor": {"$lt": 2}})),
    lambda store: shown(store.search(work, filter={"kit": {"screens": {"$ne": 1}}})),
    lambda store: store.list_namespaces(prefix=(USER,)),
    lambda store: store.list_namespaces(prefix=(USER, "*"), max_depth=2, offset=1),
    lambda store: store.list_namespaces(prefix=notes, suffix=("work",)),
):
    assert read(ours) == read(theirs) != [], (read(ours), read(theirs))

best = asyncio.run(ours.asearch(notes, query="hot drinks", limit=1))
assert [(item.key, item.score > 0) for item in best] == [(KEY, True)]
client.erase(others[1])
assert ours.get(others, KEY) is None
