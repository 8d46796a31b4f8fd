"""Where Recallery keeps things on disk."""

import os
import secrets
import tempfile
from pathlib import Path

import environ
import platformdirs

from config.errors import StartupError

CONFIG_DIR = Path(__file__).resolve().parent
# The wheel carries templates/ and static/ inside config/; a checkout has them beside it.
IS_CHECKOUT = not (CONFIG_DIR / "templates").is_dir()
ASSETS_DIR = CONFIG_DIR.parent if IS_CHECKOUT else CONFIG_DIR
IS_ROOT = os.geteuid() == 0
GENERATED_KEY_PREFIX = "recallery-"


def read_env_files() -> None:
    """The environment wins over the checkout's .env, which wins over the one in the data folder."""
    if os.environ.get("RECALLERY_IGNORE_ENV_FILES"):
        return
    if IS_CHECKOUT:
        _read_env_file(CONFIG_DIR.parent / ".env")
    _read_env_file(data_folder() / ".env")


def _read_env_file(path: Path) -> None:
    if os.access(path, os.R_OK):
        environ.Env.read_env(path, encoding="utf-8-sig")


def data_folder() -> Path:
    default = "/var/lib/recallery" if IS_ROOT else platformdirs.user_data_dir("recallery")
    return Path(os.environ.get("RECALLERY_HOME") or default).expanduser().absolute()


def downloads_folder() -> Path:
    """PostgreSQL's programs and the models: shared between data folders, and free of anyone's data."""
    if chosen := os.environ.get("RECALLERY_DOWNLOADS"):
        return Path(chosen).expanduser().absolute()
    default = Path("/var/cache/recallery" if IS_ROOT else platformdirs.user_cache_dir("recallery"))
    nearest = next(folder for folder in (default, *default.parents) if os.access(folder, os.F_OK))
    # Service accounts often have no writable home.
    return default if os.access(nearest, os.W_OK) else data_folder() / "downloads"


def prepare_data_folder() -> Path:
    folder = data_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise StartupError(
            f"Cannot write to {folder} ({error.strerror}). Set RECALLERY_HOME to a folder of your own."
        ) from error
    return folder


def kept_secret_key() -> str:
    path = prepare_data_folder() / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(GENERATED_KEY_PREFIX + secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            try:
                # Unlike a rename, a link fails when another first start got there sooner.
                os.link(draft.name, path)
            except FileExistsError:
                return path.read_text().strip()
    if key := path.read_text().strip():
        return key
    raise StartupError(f"{path} is empty. Put your copy of it back, or delete it to have a new key made.")
