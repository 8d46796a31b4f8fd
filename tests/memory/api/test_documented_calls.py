"""The calls that docs/api.md shows get the replies that it shows."""

import json
import re

from benchmarks.installation import ROOT

CALL = re.compile(r"```http\n(\w+) /api/v1/(\S+)\n(.*?)\n*^(\d{3})\n(.*?)```", re.S | re.M)


def check(shown, actual, ids):
    """A word in capitals stands for an id, the same each time."""
    if isinstance(shown, dict):
        for name, value in shown.items():
            check(value, actual[name], ids)
    elif isinstance(shown, list):
        for one, other in zip(shown, actual, strict=True):
            check(one, other, ids)
    elif isinstance(shown, str) and shown.isupper():
        assert ids.setdefault(shown, actual) == actual
    elif isinstance(shown, str):
        assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), actual, re.S)
    else:
        assert shown == actual


def test_each_call_gets_its_reply(api):
    calls, ids = CALL.findall((ROOT / "docs/api.md").read_text()), {}
    assert len({(method, route) for method, route, *_ in calls}) == 10

    for method, route, body, status, reply in calls:
        for name, value in ids.items():
            route, body = route.replace(name, value), body.replace(name, value)
        answer = api.request(method, route, body.encode())

        assert answer.status_code == int(status), route
        check(json.loads(reply), answer.json(), ids)
