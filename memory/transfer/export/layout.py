"""The export file: its version, its sections, and which columns each carries as they are."""

import re
from datetime import datetime
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.base.validation import check_time, storable
from agents.errors import Invalid

FORMAT, VERSION = "recallery-export", 1
MARK = re.compile(rf'(?<!\\)"format"\s*:\s*"{FORMAT}"')
SECTIONS = ("sessions", "messages", "memories", "links", "usages", "runs")

USER = ("time_zone", "learning_paused", "created_at")
SESSION = ("incognito", "created_at", "active_at", "ended_at")
SUMMARIES = ("summary", "running_summary", "summarized_count")
NOTE = ("key", "value", "updated_at", "expires_at")
MESSAGE = tuple("role name content at utc_offset recallable off_record listing tool_calls tool_call_id model".split())
MESSAGE += ("prompt_tokens", "completion_tokens", "error", "created_at")
# Each of a session's counts covers its leading messages. A message says which cover it.
MARKS = {"forgotten": "forgotten_count", "cleared": "cleared_count", "consolidated": "claimed_count"}
EXCERPT = tuple(
    """status outdated traits category tags shared_tags labels
    metadata importance full_importance confidence pinned explicit
    valid_until expires_at renewed_at archived_at created_at updated_at access_count last_accessed_at""".split()
)
MEMORY = (
    *"external_id kind sort topic text summary speaker by_agent occurred_at stated_at valid_from".split(),
    *EXCERPT,
)
PROCEDURE = ("task_type", "tools", "runs", "successes", "total_ms")
OUTCOME = ("success", "duration_ms")  # of one tool run
RUN = tuple("trigger actor status start reached end error extractor model raw_output prompt_tokens".split())
RUN += ("completion_tokens", "duration_ms", "created_at", "finished_at")
DECISION = tuple("verdict text importance reason start end origin created_at undone_at undone_by".split())
MEMORY_LISTS = ("retired", "merged", "outdated", "reviewed", "successors", "doubted_by")  # in what an undo restores


def check_version(version: Any) -> None:
    if type(version) is not int or not 1 <= version <= VERSION:
        raise Invalid(f"This release reads exports up to version {VERSION}. A newer Recallery made this one.")


def columns(row: models.Model, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}


def read_columns(model: type[models.Model], values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """A file is input like any other. What it leaves out keeps its default."""
    return {name: _read(model._meta.get_field(name), values[name]) for name in names if name in values}


def _read(field: Any, value: Any) -> Any:
    if value is None and field.null:
        return None
    if isinstance(field, ArrayField):
        return [_read(field.base_field, item) for item in value]
    if isinstance(field, models.TextField | models.CharField) and not isinstance(value, str):
        raise TypeError
    value = field.to_python(value)
    if field.choices:
        field.validate(value, None)
    field.run_validators(value)
    if isinstance(field, models.FloatField) and not 0 <= value <= (1e18 if field.name.endswith("_ms") else 1):
        raise ValueError
    if isinstance(value, datetime):
        return check_time(value, field.name)
    return storable(value) if isinstance(value, str) else value
