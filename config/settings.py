"""Settings, all from the environment; docs/settings.md lists them."""

from pathlib import Path
from typing import Any

import environ

from config.local.home import discovered, home

BASE_DIR = Path(__file__).resolve().parent.parent
env = environ.Env(escape_proxy=False)
local = discovered()

SECRET_KEY = env.str("SECRET_KEY", local.get("SECRET_KEY", ""))
DEBUG = False
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
CSRF_TRUSTED_ORIGINS = env.list("CSRF_TRUSTED_ORIGINS", default=[])

# Stores. Until there are some, the defaults name sockets that do not exist: never somebody else's server.
NO_SERVER = home() / "no-server"
DATABASE_URL = env.str("DATABASE_URL", local.get("DATABASE_URL", ""))
REDIS_URL = env.str("REDIS_URL", local.get("REDIS_URL", f"unix://{NO_SERVER}"))
INDEX_REDIS_URL = env.str("INDEX_REDIS_URL", "") or REDIS_URL
INDEX_REDIS_CLUSTER = env.bool("INDEX_REDIS_CLUSTER", False)

database: dict[str, Any] = env.db_url_config(DATABASE_URL) if DATABASE_URL else {"NAME": "none", "HOST": str(NO_SERVER)}
DATABASES = {
    "default": {
        **database,
        "ENGINE": "django.db.backends.postgresql",
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 2,
            "tcp_user_timeout": 10_000,
            # Under a stricter default a writer would read the epoch from before its lock was granted.
            "isolation_level": 2,  # READ COMMITTED
            **database.get("OPTIONS", {}),
        },
    }
}
CACHES = {
    "default": {
        "BACKEND": "django_redis.cache.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "rankbook",
        "OPTIONS": {"SOCKET_CONNECT_TIMEOUT": 0.5, "SOCKET_TIMEOUT": 0.5, "IGNORE_EXCEPTIONS": True},
    }
}

# Rankbook
RANKBOOK_RETENTION_SECONDS = env.float("RANKBOOK_RETENTION_SECONDS", 60.0)
RANKBOOK_BUCKET_LIMIT = env.int("RANKBOOK_BUCKET_LIMIT", 50_000)
RANKBOOK_REPLY_CACHE_SECONDS = env.float("RANKBOOK_REPLY_CACHE_SECONDS", 0.25)
RANKBOOK_PROCESS_CACHE_SECONDS = env.float("RANKBOOK_PROCESS_CACHE_SECONDS", 0.1)
RANKBOOK_PAST_RANK_SECONDS = env.float("RANKBOOK_PAST_RANK_SECONDS", 20.0)
RANKBOOK_SECOND_APPROVER = env.bool("RANKBOOK_SECOND_APPROVER", True)
RANKBOOK_MAX_BODY_BYTES = env.int("RANKBOOK_MAX_BODY_BYTES", 8 * 2**20)
RANKBOOK_HTTPS = env.bool("RANKBOOK_HTTPS", True)

# Django
INSTALLED_APPS = [
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "seasons",
    "scores",
    "leaderboard",
    "config.access",
    "config",
]
# For pages and the admin. The API has no sessions, and config.wsgi serves it without these.
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A checkout keeps them at the top; a wheel holds them in config/.
        "DIRS": [BASE_DIR / "config" / "templates", BASE_DIR / "templates"],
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
ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_TZ = True
USE_I18N = False
DATA_UPLOAD_MAX_MEMORY_SIZE = RANKBOOK_MAX_BODY_BYTES
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

# Static files are served from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = RANKBOOK_HTTPS
SECURE_HSTS_SECONDS = 365 * 86_400 if RANKBOOK_HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = RANKBOOK_HTTPS
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if RANKBOOK_HTTPS else None

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}

# REST framework
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["config.access.authentication.BearerKey"],
    "DEFAULT_PERMISSION_CLASSES": ["config.access.authentication.HasScope"],
    "DEFAULT_PARSER_CLASSES": ["config.http.codec.Parser"],
    "DEFAULT_RENDERER_CLASSES": ["config.http.codec.Renderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "config.http.codec.AlwaysJson",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "seasons.api.schema.Schema",
    "EXCEPTION_HANDLER": "config.http.errors.handle",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Rankbook",
    "DESCRIPTION": "Results in, exact versioned ranks out. Send `Authorization: Bearer KEY`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": [],
}

# Celery. Every task is safe to lose or to repeat: the next tick asks for whatever is still undone.
CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 5, "socket_connect_timeout": 2}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "jobs"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_DB_REUSE_MAX = 100_000
CELERY_BEAT_SCHEDULE = {
    name: {"task": task, "schedule": seconds, "options": {"queue": queue, "expires": max(seconds, 3)}}
    for name, task, seconds, queue in [
        ("tick", "leaderboard.tasks.tick", 1, "publish"),
        ("calendar", "leaderboard.tasks.follow_calendar", 1, "publish"),
        ("caches", "config.tasks.refresh_caches", 1, "publish"),
        ("regions", "leaderboard.tasks.adopt_regions", 5, "jobs"),
        ("audit", "leaderboard.tasks.audit", 60, "jobs"),
        ("sweep", "leaderboard.tasks.sweep", 600, "jobs"),
    ]
}
