"""Settings, all from the environment; docs/settings.md lists them."""

from config.settings.api import *  # noqa: F403
from config.settings.base import *  # noqa: F403
from config.settings.kafka import *  # noqa: F403
from config.settings.ledger import *  # noqa: F403
from config.settings.monitoring import *  # noqa: F403
from config.settings.sso import *  # noqa: F403
from config.settings.web import *  # noqa: F403
from config.settings.workers import *  # noqa: F403
