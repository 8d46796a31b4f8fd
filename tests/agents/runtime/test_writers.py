from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.runtime import writers
from benchmarks.installation import eventually
from tests.support import as_superuser, at_once

WAITING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"


@pytest.mark.slow
def test_one_users_writes_hold_one_connection_while_they_wait(api, monkeypatch):
    run = api.learn("I keep bees.")
    api.say("Hello", session="open")
    edited, deleted = (api.remember(text)["id"] for text in ("I play the oboe.", "My bicycle is green."))
    talk = {"user": "a", "session": "open"}
    writes = [
        lambda: api.post("memories", user="a", text="I like figs."),
        lambda: api.post("messages", **talk, messages=[{"role": "user", "content": "I row."}]),
        lambda: api.post("chat", user="a", message="Good morning"),
        lambda: api.post("sessions", user="a", session="new"),
        lambda: api.post("sessions/end", **talk),
        lambda: api.post("scratchpad", **talk, key="step", value=1),
        lambda: api.post("forget", user="a", query="my passport number"),
        lambda: api.post(f"runs/{run['id']}/undo"),
        lambda: api.patch(f"memories/{edited}", pinned=True),
        lambda: api.patch("users/a", time_zone="Europe/Vienna"),
        lambda: api.delete(f"memories/{deleted}"),
        lambda: api.delete("window", **talk),
        lambda: api.upload("- I have a canoe", wait=False),
    ]
    at_the_gate = []
    monkeypatch.setattr(writers, "release_connection", lambda: at_the_gate.append(None))

    with ThreadPoolExecutor(1) as pool, as_superuser() as holder, as_superuser() as watcher:
        with holder.transaction():
            holder.execute("SELECT FROM agents_enduser FOR NO KEY UPDATE")
            answers = pool.submit(at_once, *writes)
            eventually(lambda: len(at_the_gate) + watcher.execute(WAITING).fetchone()[0] == len(writes))
            holding = watcher.execute(WAITING).fetchone()[0]
            neighbour = api.post("memories", user="b", text="I like plums.")

        assert (holding, neighbour.status_code) == (1, 201)
        assert [answer.status_code for answer in answers.result() if answer.status_code >= 300] == []
