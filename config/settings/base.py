"""The settings for PostgreSQL and Redis, and Rankbook's own."""

from pathlib import Path

from config.local.home import discovered, home
from config.settings.addresses import DATABASE_OPTIONS, database_settings, with_tls_checks
from config.settings.environment import Env

BASE_DIR = Path(__file__).resolve().parents[2]
env = Env()
local = discovered()

SECRET_KEY = env.str("SECRET_KEY", local.get("SECRET_KEY", ""))
DEBUG = False
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
CSRF_TRUSTED_ORIGINS = env.list("CSRF_TRUSTED_ORIGINS", default=[])

# With no store configured, the defaults name sockets that do not exist, so no other program's server is reached.
NO_SERVER = home() / "no-server"
DATABASE_URL = env.str("DATABASE_URL", local.get("DATABASE_URL", ""))
REDIS_URL = with_tls_checks(env.str("REDIS_URL", local.get("REDIS_URL", f"unix://{NO_SERVER}")))
INDEX_REDIS_URL = with_tls_checks(env.str("INDEX_REDIS_URL", "")) or REDIS_URL
INDEX_REDIS_CLUSTER = env.bool("INDEX_REDIS_CLUSTER", False)

no_database = {"NAME": "none", "HOST": str(NO_SERVER), "OPTIONS": DATABASE_OPTIONS}
database = database_settings(DATABASE_URL) if DATABASE_URL else no_database
DATABASES = {"default": {**database, "ENGINE": "config.database", "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
CACHES = {
    "default": {
        "BACKEND": "django_redis.cache.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "rankbook",
        "VERSION": 2,  # The keys of version 1 hold pickles, and are never read.
        "OPTIONS": {
            "SERIALIZER": "seasons.common.shared_cache.MsgpackSerializer",
            "SOCKET_CONNECT_TIMEOUT": 0.5,
            "SOCKET_TIMEOUT": 0.5,
            "IGNORE_EXCEPTIONS": True,
        },
    }
}

RANKBOOK_RETENTION_SECONDS = env.float("RANKBOOK_RETENTION_SECONDS", 60.0)
RANKBOOK_BUCKET_LIMIT = env.int("RANKBOOK_BUCKET_LIMIT", 50_000)
RANKBOOK_PART_ENTRIES = env.int("RANKBOOK_PART_ENTRIES", 50_000)
RANKBOOK_REBUILD_ENTRIES = env.int("RANKBOOK_REBUILD_ENTRIES", 1_000_000)
RANKBOOK_AUDIT_SECONDS = env.float("RANKBOOK_AUDIT_SECONDS", 12 * 3600.0)
RANKBOOK_REPLY_CACHE_SECONDS = env.float("RANKBOOK_REPLY_CACHE_SECONDS", 0.25)
RANKBOOK_PROCESS_CACHE_SECONDS = env.float("RANKBOOK_PROCESS_CACHE_SECONDS", 0.1)
RANKBOOK_PAST_RANK_SECONDS = env.float("RANKBOOK_PAST_RANK_SECONDS", 20.0)
RANKBOOK_SECOND_APPROVER = env.bool("RANKBOOK_SECOND_APPROVER", True)
RANKBOOK_MAX_BODY_BYTES = env.int("RANKBOOK_MAX_BODY_BYTES", 8 * 2**20)
RANKBOOK_MAX_UPLOAD_BYTES = env.int("RANKBOOK_MAX_UPLOAD_BYTES", 256 * 2**20)
RANKBOOK_HTTPS = env.bool("RANKBOOK_HTTPS", True)
