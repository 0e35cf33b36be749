"""Makes new passwords and an API key, and prints them with some things to try."""

import secrets
import shlex

from django.contrib.auth.models import User

from config.access import keys, logins, roles
from config.access.models import SCOPES
from config.demo import preseason
from config.demo.seasons import ACTOR, LEAGUE, LIVE, RACING, WEEKLY
from config.local.home import home

GREETING = """
The demo is running, and matches are coming in. Ctrl-C stops it.

  Live board    {url}/boards/{live}/
  Race tracks   {url}/boards/{racing}/
  Weekly series {url}/boards/{weekly}/
  League cohort {url}/boards/{league}/?player=p1
  Amended final {url}/boards/{closed}/
  API docs      {url}/docs/
  Admin         {url}/admin/

  Login         admin     {admin}
  Second login  operator  {operator}  (amending a final takes two)
  API key       {key}

Read the top three:

  curl '{url}/v1/seasons/{live}/leaderboard/top?limit=3&include=profile'

Take first place, and watch the board:

  curl {url}/internal/v1/seasons/{live}/scores:apply \\
    -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' \\
    -d '{{"event_id": "{event}", "player_id": "you", "score": 3100}}'

Other rankbook commands reach the demo with RANKBOOK_HOME={home}
"""


def greet(url: str) -> None:
    text = GREETING.format(
        url=url,
        live=LIVE,
        racing=RACING,
        weekly=WEEKLY,
        league=LEAGUE,
        closed=preseason.SLUG,
        admin=_fresh_password("admin", roles.ADMINISTRATOR),
        operator=_fresh_password("operator", roles.OPERATOR),
        key=keys.create(ACTOR, SCOPES, actor=ACTOR)[1],
        event=f"match-{secrets.token_hex(3)}",
        home=shlex.quote(str(home())),
    )
    print(text, flush=True)


def _fresh_password(name: str, role: str) -> str:
    password = secrets.token_hex(10)
    if user := User.objects.filter(username=name).first():
        logins.edit(user, role=role, active=True, password=password, actor=ACTOR)
    else:
        logins.create(name, role, password, actor=ACTOR)
    return password
