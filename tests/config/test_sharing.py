import subprocess
import sys

SCRIPT = """
import os, signal, sys
from config.web.sharing import Team

signal.signal(signal.SIGTERM, lambda *_: sys.exit())
team = Team(2)
try:
    team.fork()
    if team.place:
        signal.raise_signal(signal.SIGTERM)
    team.leave()
finally:
    print("cleaned up by", team.place, flush=True)
"""


def test_only_the_first_web_process_cleans_up_whenever_a_signal_comes():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) == "cleaned up by 0\n"
