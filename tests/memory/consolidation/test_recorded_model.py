"""The model path from end to end, with the recorded replies of a large model."""

from collections import Counter

import pytest

from benchmarks.installation import ROOT
from benchmarks.keeping import judge_story, read_story
from benchmarks.recorded import Replay


@pytest.mark.slow
@pytest.mark.parametrize("name", ["priya", "kez", "graham"])
def test_a_models_answers_become_the_current_picture(api, model, name):
    model.chat, story = Replay(), read_story(ROOT / f"benchmarks/lives/tuning/{name}.txt")
    for day in dict.fromkeys(said["session"] for said in story["messages"]):
        said = [one for one in story["messages"] if one["session"] == day]
        api.say(*({key: one[key] for key in ("id", "role", "content", "at")} for one in said), session=day)
        assert api.end(day)["status"] == "succeeded"

    outcomes = list(judge_story(story, api.facts(status=["active", "superseded"]), ""))

    met, tried = Counter(one.measure for one in outcomes if one.counts), Counter(one.measure for one in outcomes)
    assert met["Wrongly retired"] <= 1  # the model takes an accepted offer to end with the move
    assert all(met[measure] >= 0.8 * tried[measure] for measure in ("Kept", "Retired", "Junk left out")), (met, tried)
