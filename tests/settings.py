"""The real settings, with a data folder of their own and none of the developer's choices."""

import atexit
import os
import shutil
import tempfile

from config import home

DOWNLOADS = home.downloads_folder()
for name in list(os.environ):
    if name.startswith(("RECALLERY_", "OPENAI_")) or name in (
        "DATABASE_URL",
        "CACHE_URL",
        "BROKER_URL",
        "EMAIL_URL",
        "SECRET_KEY",
    ):
        del os.environ[name]
folder = tempfile.mkdtemp(prefix="recallery-test-")
atexit.register(shutil.rmtree, folder, ignore_errors=True)
os.environ.update(
    RECALLERY_HOME=folder,
    RECALLERY_DOWNLOADS=str(DOWNLOADS),
    RECALLERY_IGNORE_ENV_FILES="1",
    RECALLERY_MODEL_RETRIES="0",
)

from config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each of the tests' clients would first list every static file
