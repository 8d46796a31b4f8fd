"""The current picture: what a prompt is told, and the profile, the agenda, totals and answers."""

from memory.context.agenda import read_agenda
from memory.context.answers import answer_from_memory
from memory.context.gather import Context, build_context, overview
from memory.context.profile import read_profile

__all__ = ["Context", "answer_from_memory", "build_context", "overview", "read_agenda", "read_profile"]
