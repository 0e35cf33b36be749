from typing import Any

from config.local import up
from config.local.options import ServerCommand


class Command(ServerCommand):
    help = (
        "Migrate, then run the web server, the workers and beat until stopped. Runs its own "
        "PostgreSQL unless DATABASE_URL is set, and its own Redis unless REDIS_URL is."
    )

    def handle(self, *, host: str, port: int, workers: int | None, **options: Any) -> None:
        up.run(host=host, port=port, workers=workers)
