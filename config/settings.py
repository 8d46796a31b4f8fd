"""Django's settings. Everything an operator may change is read from the environment; see .env.example."""

import os
import re
import sys
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from config import __version__, home
from config.postgres.address import embedded_connection_settings

home.read_env_files()
env = environ.Env()
# ONNX Runtime reads this when it is imported. It would report to its makers, from a thread that no fork survives.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def setting(name: str, default: Any, *, least: float | None = None, among: Sequence[str] = ()) -> Any:
    """Read a variable as the type of its default. An empty one, as in a copied .env.example, is unset."""
    if not os.environ.get(name):
        return default
    if among and os.environ[name].lower() not in among:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(among)}")
    try:
        value = type(default)(os.environ[name]) if type(default) in (str, float) else env(name, type(default))
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must be a number" + ", and whole" * isinstance(default, int)) from error
    if least is not None and not value >= least:
        raise ImproperlyConfigured(f"{name} must be at least {least}")
    return value


def redis_address(name: str, url: str) -> str:
    """Valkey speaks Redis's protocol, and the client knows it only by that name."""
    from redis.connection import parse_url

    try:
        parse_url(url := re.sub("^valkey", "redis", url))
    except ValueError:  # its words may quote a password
        raise ImproperlyConfigured(f"{name} must look like redis://host:6379/0") from None
    return url


HOME = home.data_folder()
DOWNLOADS = home.downloads_folder()
SECRET_KEY = setting("SECRET_KEY", "") or home.kept_secret_key()
SECRET_KEY_FALLBACKS = setting("SECRET_KEY_FALLBACKS", [])
DEBUG = setting("RECALLERY_DEBUG", False)
HOST = setting("RECALLERY_HOST", "127.0.0.1")
PORT = setting("RECALLERY_PORT", 8000)
PUBLIC_HOSTS = setting("RECALLERY_ALLOWED_HOSTS", [])
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *PUBLIC_HOSTS]
TRUSTED_PROXIES = setting("RECALLERY_TRUSTED_PROXIES", "")
HTTPS = setting("RECALLERY_HTTPS", False, among=["true", "false", "1", "0", "on", "off", "yes", "no"])
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = setting("RECALLERY_HSTS_SECONDS", 30 * 24 * 60 * 60, least=0) if HTTPS else 0
METRICS_TOKEN = setting("RECALLERY_METRICS_TOKEN", "")
DRAIN_SECONDS = setting("RECALLERY_DRAIN_SECONDS", 0.0, least=0)
STOP_SECONDS = setting("RECALLERY_STOP_SECONDS", 10.0, least=3)

# Database and cache

EMBEDDED_DATABASE = not setting("DATABASE_URL", "")
DATABASES: dict[str, dict[str, Any]] = {
    "default": embedded_connection_settings(HOME) if EMBEDDED_DATABASE else env.db("DATABASE_URL")
}
if DATABASES["default"].get("ENGINE") != "django.db.backends.postgresql":
    raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host:5432/name")
if not EMBEDDED_DATABASE and DATABASES["default"]["HOST"].lower().startswith("%2f"):
    # A socket's folder, which django-environ leaves encoded and puts in lower case.
    DATABASES["default"]["HOST"] = unquote(urlsplit(setting("DATABASE_URL", "")).netloc.split("@")[-1].split(":")[0])
DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
if setting("RECALLERY_PREPARED_STATEMENTS", True):
    # Django's own queries are never prepared; this lets agents.prepared do it for the hot ones.
    DATABASES["default"]["OPTIONS"]["prepare_threshold"] = 5
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1  # elsewhere, loaded models do not survive a fork
WEB_PROCESSES = setting("RECALLERY_WEB_PROCESSES", min(CORES, 4), least=1)
DATABASE_POOL_SIZE = setting("RECALLERY_DATABASE_POOL_SIZE", 10, least=1)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
IN_PROCESS = "locmemcache://{}?max_entries=10000"
CACHE_URL = setting("CACHE_URL", "")
if CACHE_URL.partition(":")[0] not in environ.Env.CACHE_SCHEMES or CACHE_URL.startswith("valkey"):
    CACHE_URL = CACHE_URL and redis_address("CACHE_URL", CACHE_URL)
CACHES = {
    "default": environ.Env.cache_url_config(CACHE_URL or IN_PROCESS.format("default")),
    "local": environ.Env.cache_url_config(IN_PROCESS.format("local")),
}
if "redis" in CACHES["default"]["BACKEND"]:
    CACHES["default"]["OPTIONS"] = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5} | CACHES["default"].get(
        "OPTIONS", {}
    )
BUFFERS = setting("RECALLERY_BUFFERS", [])

# Models

OPENAI_API_KEY = setting("OPENAI_API_KEY", "")
OPENAI_BASE_URL = setting("OPENAI_BASE_URL", "")
CHAT_MODEL = setting("RECALLERY_CHAT_MODEL", "")
MEMORY_MODEL = setting("RECALLERY_MEMORY_MODEL", "")
ALLOWED_MODELS = setting("RECALLERY_ALLOWED_MODELS", [])
EXTRACTOR = setting("RECALLERY_EXTRACTOR", "")
DAILY_TOKEN_CAP = setting("RECALLERY_DAILY_TOKEN_CAP", 2_000_000)
MODEL_TIMEOUT = setting("RECALLERY_MODEL_TIMEOUT", 60.0)
MODEL_RETRIES = setting("RECALLERY_MODEL_RETRIES", 1)
MODEL_THREADS = setting("RECALLERY_MODEL_THREADS", 1)

ALLOW_PRIVATE_URLS = setting("RECALLERY_ALLOW_PRIVATE_URLS", False)

EMBEDDER = setting("RECALLERY_EMBEDDER", "local")
EMBEDDING_MODEL = setting("RECALLERY_EMBEDDING_MODEL", "")
EMBEDDING_FILE = setting("RECALLERY_EMBEDDING_FILE", "onnx/model_quantized.onnx")
EMBEDDING_POOLING = setting("RECALLERY_EMBEDDING_POOLING", "mean")
EMBEDDING_QUERY_PREFIX = setting("RECALLERY_EMBEDDING_QUERY_PREFIX", "").strip()
EMBEDDING_PASSAGE_PREFIX = setting("RECALLERY_EMBEDDING_PASSAGE_PREFIX", "").strip()
EMBEDDING_BASE_URL = setting("RECALLERY_EMBEDDING_BASE_URL", "")
EMBEDDING_API_KEY = setting("RECALLERY_EMBEDDING_API_KEY", "")
EMBEDDING_WAIT = setting("RECALLERY_EMBEDDING_WAIT", 5.0, least=0.1)

RERANKER = setting("RECALLERY_RERANKER", "")
RERANKER_MODEL = setting("RECALLERY_RERANKER_MODEL", "")
RERANKER_FILE = setting("RECALLERY_RERANKER_FILE", "onnx/model_quantized.onnx")
RERANKER_URL = setting("RECALLERY_RERANKER_URL", "")
RERANKER_API_KEY = setting("RECALLERY_RERANKER_API_KEY", "")
RERANKER_CANDIDATES = min(max(setting("RECALLERY_RERANKER_CANDIDATES", 30), 1), 50)

# Limits

MAX_BODY_BYTES = setting("RECALLERY_MAX_BODY_BYTES", 10 * 1024 * 1024)
MAX_UPLOAD_BYTES = setting("RECALLERY_MAX_UPLOAD_BYTES", 2 * 1024**3)
MAX_UNPACKED_BYTES = setting("RECALLERY_MAX_UNPACKED_BYTES", 8 * 1024**3)
MAX_RECORD_CHARS = setting("RECALLERY_MAX_RECORD_CHARS", 20_000_000)
MAX_MESSAGES = setting("RECALLERY_MAX_MESSAGES", 1_000)
MAX_MESSAGE_CHARS = setting("RECALLERY_MAX_MESSAGE_CHARS", 200_000)
MAX_MEMORY_CHARS = setting("RECALLERY_MAX_MEMORY_CHARS", 10_000)
MAX_QUERY_CHARS = setting("RECALLERY_MAX_QUERY_CHARS", 8_000)
MAX_ID_CHARS = setting("RECALLERY_MAX_ID_CHARS", 255)
MAX_METADATA_BYTES = setting("RECALLERY_MAX_METADATA_BYTES", 16 * 1024)
MAX_JSON_DEPTH = setting("RECALLERY_MAX_JSON_DEPTH", 32)
MAX_SCRATCH_KEYS = setting("RECALLERY_MAX_SCRATCH_KEYS", 100)
MAX_RESULTS = setting("RECALLERY_MAX_RESULTS", 200)
MAX_REQUESTS_PER_MINUTE = setting("RECALLERY_MAX_REQUESTS_PER_MINUTE", 6_000)
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_BODY_BYTES

# Background work

BROKER_URL = setting("BROKER_URL", "")
BROKER_URL = BROKER_URL and redis_address("BROKER_URL", BROKER_URL)
WORKERS = max(setting("RECALLERY_WORKERS", 1), 1)
BULK_WORKERS = setting("RECALLERY_BULK_WORKERS", 1, least=1)
Q_CLUSTER = {
    "name": "recallery",
    "label": "Jobs",
    "orm": "default",
    "broker_class": f"agents.jobs.brokers.{'Redis' if BROKER_URL else 'Postgres'}Broker",
    "cache": "local",  # its guard writes here twice a second, and must not wait for a cache that is down
    "workers": WORKERS,
    "queue_limit": 1,
    "timeout": 600,
    # The lease starts when a task is prefetched, so it has to cover the tasks ahead of it too.
    "retry": 1_900,
    # Work is a row in our own tables and a sweep repeats it; django-q2 only wakes a worker.
    "max_attempts": 1,
    "ack_failures": True,
    "save_limit": -1,
    "catch_up": False,
    "log_level": "WARNING",
}

# Django

INSTALLED_APPS = [
    "config",
    "chat",
    "memory",
    "agents",
    "config.web.admin_app.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "django_htmx",
    "django_q",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "config.web.probes.answer_first",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "agents.api.middleware.optional_trailing_slash",
    "agents.api.middleware.embed_each_text_once",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [home.ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [home.ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

SIGN_UP = setting("RECALLERY_SIGN_UP", False)
EMAIL_URL = setting("EMAIL_URL", "")
DEFAULT_FROM_EMAIL = setting("RECALLERY_EMAIL_FROM", "recallery@localhost")
EMAIL_TIMEOUT = 10
if EMAIL_URL:
    vars().update(env.email("EMAIL_URL"))
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "start"
LOGOUT_REDIRECT_URL = "sign-in"
SESSION_ENGINE = "agents.access.sign_ins"
# Cookies ignore ports, so the default names would clash with other Django sites on localhost.
SESSION_COOKIE_NAME = "recallery_session"
CSRF_COOKIE_NAME = "recallery_csrf"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["agents.api.authentication.BearerKey"],
    "DEFAULT_PERMISSION_CLASSES": ["agents.api.authentication.HasKey"],
    "DEFAULT_THROTTLE_CLASSES": ["agents.api.authentication.RequestsPerKey"],
    "DEFAULT_PARSER_CLASSES": ["agents.api.parsing.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["agents.api.rendering.FastJSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "agents.api.schema.Schema",
    "EXCEPTION_HANDLER": "agents.api.errors.handle_exception",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Recallery",
    "DESCRIPTION": "Long-term memory for AI agents that people can inspect, correct and erase.",
    "VERSION": __version__,
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": ["agents.api.examples.add_examples"],
}

LEVELS = ["debug", "info", "warning", "warn", "error", "critical", "fatal", "notset"]
LOG_LEVEL = setting("RECALLERY_LOG_LEVEL", "WARNING", among=LEVELS).upper()
LOG_FORMAT = setting("RECALLERY_LOG_FORMAT", "text" if sys.stderr.isatty() else "json", among=["text", "json"]).lower()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"class": "config.logs.Discreet", "format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"class": "config.logs.DiscreetJSON"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    # Below WARNING, libraries log prompts, arguments and addresses.
    "root": {"handlers": ["console"], "level": LOG_LEVEL if LOG_LEVEL in ("ERROR", "CRITICAL") else "WARNING"},
    "loggers": {
        **{name: {"level": LOG_LEVEL} for name in ("recallery", "agents", "memory", "chat", "config")},
        "django": {"handlers": [], "level": "WARNING"},
        # Below this level it logs the path of every 4xx, and paths hold users' ids.
        "django.request": {"level": "ERROR"},
        # The 400 page already says what to do, and the traceback names the wrong setting.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        "mcp": {"level": "ERROR"},  # its warnings quote arguments
        "psycopg.pool": {"level": "ERROR"},  # a line for each attempt to reconnect
    },
}
