"""Every error and reason that is written in the code which a page can reach, as the page would show it."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest

from agents import errors
from agents.pages.wording import TECHNICAL, UNEXPLAINED, in_plain_words
from memory.models import Decision, Trigger
from memory.pages import reasons, words

ROOT = Path(__file__).parents[3]
REACHED = """agents/errors.py agents/access/actor.py agents/access/directory.py agents/access/portal.py
    agents/access/rates.py agents/access/spaces.py agents/base/validation.py agents/pages/visits.py memory/pages
    memory/editing memory/consolidation memory/forgetting memory/store memory/recall memory/transfer
    memory/demo/sample.py memory/decay/run.py memory/conversations/replays.py memory/conversations/drafts.py""".split()
# For what only a program, the shell or the admin can send.
NOT_FROM_A_PAGE = {
    "agents/access/directory.py": {"create_agent", "change_agent", "_save_agent"},
    "agents/access/spaces.py": {"create_space", "change_members"},
    "memory/consolidation/runs.py": {"reread_history"},
    "memory/editing/procedures.py": None,
    "memory/forgetting/requests.py": {"InDoubt"},
    "memory/store/filters.py": None,
    "memory/transfer/history.py": None,
}
ERRORS = {name for name, value in vars(errors).items() if isinstance(value, type)} | {"IdTaken", "Skip", "__init__"}
ERRORS -= {"ProviderError", "ProviderTimeout"}  # a page says only that the model failed
SENTENCE = re.compile(r"[A-Z][^\n]* [^\n]*\.")


def trees(*places):
    for place in places:
        for path in sorted((ROOT / place).rglob("*.py")) or [ROOT / place]:
            name = str(path.relative_to(ROOT))
            if (spared := NOT_FROM_A_PAGE.get(name, ())) is not None:
                parts = [node for node in ast.parse(path.read_text()).body if getattr(node, "name", "") not in spared]
                yield vars(import_module(name.removesuffix(".py").replace("/", "."))), ast.Module(parts, [])


def spelled(node, names):
    """A message with its module's constants filled in, and a number for each value that is known only later."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name) if isinstance(names.get(name), str):
            return names[name]
        case ast.JoinedStr(values=parts):
            return "".join(spelled(part, names) or "" for part in parts)
        case ast.FormattedValue(value=value):
            return spelled(value, names) or "7"
    return None


def sentences(names, tree):
    """All that reads as a sentence, except docstrings."""
    nodes = list(ast.walk(tree))
    inner = {node.value for node in nodes if isinstance(node, ast.Expr)}
    inner |= {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    found = (spelled(node, names) for node in nodes if node not in inner)
    return {text for text in found if text and SENTENCE.fullmatch(text)}


def raised(names, tree):
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    calls = [call for call in calls if getattr(call.func, "id", getattr(call.func, "attr", "")) in ERRORS]
    return {text for call in calls for argument in call.args if (text := spelled(argument, names)) and " " in text}


def test_every_error_and_every_note_of_an_import_has_plain_words():
    messages = {text for found in trees(*REACHED) for text in raised(*found)}
    messages |= {text for found in trees("memory/transfer") for text in sentences(*found)}

    shown = {
        message: in_plain_words(f"some_field: {message}") for message in messages if "context_window" not in message
    }

    assert len(shown) > 100
    assert {message for message, plain in shown.items() if plain == UNEXPLAINED or TECHNICAL.search(plain)} == set()


def test_every_reason_for_a_decision_has_plain_words():
    found = list(trees("memory/consolidation", "memory/editing", "memory/decay/run.py", "memory/forgetting/logs.py"))
    logged = {text for one in found if "prompts" not in one[0]["__name__"] for text in sentences(*one) - raised(*one)}
    logged = {text for text in logged if not text.startswith("The language model's")}  # these fail a run
    logged = {
        text for text in logged if re.match("It|The|A |Archived|Conf|Del|Edit|Mark|Nothing|Some|Event|Rest", text)
    }

    shown = {reason: reasons.reason_for(Decision(reason=reason, verdict="repeat")) for reason in logged}

    assert len(shown) > 40
    withheld = {reason for reason, plain in shown.items() if plain == reasons.BY_VERDICT["repeat"]}
    assert {reason for reason in withheld if not reason.startswith(tuple(reasons.REWORDINGS))} == set()
    assert [plain for plain in shown.values() if TECHNICAL.search(plain) or re.search("reader|model", plain)] == []


@pytest.mark.parametrize("reason", ["It contradicts memory 2.", "DELETE: the user moved", "valid_until has passed"])
def test_a_models_own_reason_is_withheld_if_it_is_technical(reason):
    assert reasons.reason_for(Decision(reason=reason, verdict="supersede")) == reasons.BY_VERDICT["supersede"]


def test_every_trigger_has_words():
    assert set(words.TRIGGERS) == set(Trigger.values)
