"""The product's settings, cut off from the developer's own servers. conftest.py supplies real ones."""

import os
import tempfile

for name in [name for name in os.environ if name.startswith(("RANKBOOK_", "INDEX_REDIS", "DATABASE_URL", "REDIS_URL"))]:
    if name != "RANKBOOK_CACHE":
        del os.environ[name]
_home = tempfile.TemporaryDirectory(prefix="rankbook-home-")
os.environ.update(
    RANKBOOK_HOME=_home.name,
    SECRET_KEY="only-for-tests-" * 4,
    RANKBOOK_HTTPS="false",
    ALLOWED_HOSTS="localhost,127.0.0.1,testserver",
)

from config.settings import *  # noqa: E402, F403

# Tests publish and then read at once. Those that are about the caches turn them on.
RANKBOOK_REPLY_CACHE_SECONDS = RANKBOOK_PROCESS_CACHE_SECONDS = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
