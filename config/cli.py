"""The `recallery` console script, and what `manage.py` runs."""

import gc
import multiprocessing
import os
import signal
import sys
from contextlib import ExitStack
from importlib import metadata

from config import __version__
from config.errors import StartupError

# `up` opens the database itself, after it has claimed its port, and `doctor` so as to report on it.
NEEDS_NO_DATABASE = {"help", "version", "up", "doctor", "spectacular", "diffsettings", "findstatic", "collectstatic"}
LEAVES_SCHEMA_ALONE = {"migrate", "makemigrations", "showmigrations", "sqlmigrate", "dbshell", "backup", "restore"}
# Any other command could store something under the wrong secret key, or bring back what was forgotten.
RUNS_WITH_ANY_KEY = LEAVES_SCHEMA_ALONE | {"accept_secret_key", "changepassword", "check", "export_user", "shell"}

STARTING_THRESHOLD = 50_000  # objects between collections; importing and migrating make millions


def main() -> None:
    gc.set_threshold(STARTING_THRESHOLD)
    if sys.argv[1:] in (["--version"], ["version"]):
        print(f"recallery {__version__}")
        return
    try:
        _check_environment()
        _run(sys.argv)
    except StartupError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _check_environment() -> None:
    if sys.platform == "win32":
        raise StartupError("Recallery runs on Linux and macOS. On Windows, run it in WSL.")
    if any(metadata.distributions(name="openai-agents")):
        raise StartupError(
            "Recallery and openai-agents both install a package named 'agents' and damage each other. "
            "Give each its own environment, for instance with pipx, and reinstall both."
        )


def _run(argv: list[str]) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands

    from config.installation.database import open_database
    from config.installation.temporary import temporary_home

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    # Unwind on SIGTERM as on Ctrl-C, so that a database started for this command is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    command = argv[1] if len(argv) > 1 else "help"
    with ExitStack() as stack:
        if command == "up" and "--temporary" in argv:
            stack.enter_context(temporary_home())
        try:
            django.setup()
        except (ImproperlyConfigured, ValueError) as error:
            raise StartupError(f"A setting is wrong: {error}. Settings are listed in .env.example.") from error
        if command in get_commands().keys() - NEEDS_NO_DATABASE and not {"-h", "--help"} & set(argv):
            stack.enter_context(open_database(migrate=command not in LEAVES_SCHEMA_ALONE))
            if command not in RUNS_WITH_ANY_KEY:
                from config.installation.secret_key import require_secret_key  # it needs the models

                require_secret_key()
        execute_from_command_line(argv)
        for child in multiprocessing.active_children():  # `qcluster` returns while its cluster runs
            child.join()
