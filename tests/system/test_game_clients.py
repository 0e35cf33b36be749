"""The examples of docs/game-clients.md, run against a real Rankbook."""

import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.support import browser, examples
from tests.support.client import ok, player_path, unique
from tests.support.credentials import token
from tests.support.live import LiveBoard
from tests.support.stack import wait_for

PAGE = "game-clients.md"
NAME = "<b>Zoë</b>"
JSON_NET = Path("/usr/lib/cli/Newtonsoft.Json-5.0/Newtonsoft.Json.dll")
NODE_MODULES = Path(sys.prefix) / "typescript" / "node_modules"
PROGRAM = """
using System;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

static class Program
{
    static void Main() { Run(CancellationToken.None).GetAwaiter().GetResult(); }
    static async Task<string> FetchTokenFromYourBackend() =>
        (string)JObject.Parse(await new HttpClient().GetStringAsync("BACKEND/rankbook-token"))["token"];
    static async Task Run(CancellationToken stop) { EXAMPLE }
}
"""


class Game:
    """A private series, and the game's own web server. Its first token has expired when the client gets it."""

    def __init__(self, service):
        self.service, self.series, self.player, self.leader = service, unique(), f"{unique()} é#?", unique()
        ok(service.api.post("/internal/v1/series", json={"series_id": self.series, "cron": "monthly"}), 201)
        ok(service.api.put(f"/internal/v1/{player_path(self.leader)}", json={"display_name": NAME}))
        self.files, self.tokens_given = {}, 0
        self.expired = token(service.api, self.player, self.series, ttl_seconds=1)
        wait_for(lambda: service.client(self.expired).get("/v1/seasons").status_code == 401)

    def example(self, language, number=0):
        text = examples.blocks(PAGE, language)[number].replace("https://ranks.example.com", self.service.url)
        return text.replace('"weekly"', json.dumps(self.series)).replace('"mia"', json.dumps(self.player))

    def token_reply(self):
        self.tokens_given += 1
        if self.tokens_given == 1:
            return json.dumps({"token": self.expired})
        env = {**self.service.env, "RANKBOOK_URL": self.service.url, "RANKBOOK_KEY": self.service.key}
        return subprocess.check_output(["sh", "-ec", self.example("sh")], env=env, text=True)

    def play(self, scores):
        finished_at = timezone.now().isoformat()
        results = [
            {"player_id": player, "score": score, "finished_at": finished_at} for player, score in scores.items()
        ]
        LiveBoard(self.service.api, self.series).send_batch(results)

    def follow(self, shows):
        """`shows` waits until the client shows these rows, as rank, name and score, and this line about the player."""
        shows([], "Play to get a rank")
        self.play({self.leader: 100, self.player: 1, **{f"rival-{n}": 90 - n for n in range(10)}})
        rivals = [(f"rival-{n}", 90 - n) for n in range(9)]
        shows([(1, NAME, 100), *((n, *rival) for n, rival in enumerate(rivals, 2))], "You are #12")
        self.play({self.player: 100})
        tied = sorted([(self.leader, NAME), (self.player, self.player)])
        rows = [(1, name, 100) for _, name in tied] + [(n, *rival) for n, rival in enumerate(rivals[:8], 3)]
        shows(rows, "You are #1")
        period = ok(self.service.api.get(f"/v1/seasons/{self.series}"))["season_id"]
        ok(LiveBoard(self.service.api, period).post(":close"), 202)
        shows([], "Play to get a rank")
        assert self.tokens_given == 2


@pytest.fixture
def game(service):
    made = Game(service)

    class Backend(BaseHTTPRequestHandler):
        def do_GET(self):
            body = made.token_reply() if self.path == "/rankbook-token" else made.files.get(self.path, "")
            self.send_response(200)
            self.send_header(
                "Content-Type", f"text/{'javascript' if self.path.endswith('.js') else 'html'}; charset=utf-8"
            )
            self.end_headers()
            self.wfile.write(body.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        made.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield made
        server.shutdown()


def test_the_javascript_shows_a_live_top_ten_from_another_origin(game):
    game.files = {"/": game.example("html"), "/leaderboard.js": game.example("js")}
    with browser.chromium() as running:
        page, errors = running.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(game.url)

        def shows(rows, own):
            expect(page.locator("#me")).to_have_text(own)
            expect(page.locator("#top li")).to_have_text([f"{name}: {score}" for _, name, score in rows])
            assert page.locator("#top li").evaluate_all("rows => rows.map(row => row.value)") == [r[0] for r in rows]

        game.follow(shows)
    assert not errors


def test_the_csharp_shows_a_live_top_ten(game, tmp_path):
    if not (shutil.which("mcs") and JSON_NET.exists()):
        pytest.skip("Debian's Mono and Json.NET are not installed")
    (tmp_path / "Leaderboard.cs").write_text(game.example("csharp"))
    (tmp_path / "Program.cs").write_text(
        PROGRAM.replace("BACKEND", game.url).replace("EXAMPLE", game.example("csharp", 1))
    )
    shutil.copy(JSON_NET, tmp_path)
    compiler = ["mcs", "-warnaserror", "-r:System.Net.Http", f"-r:{JSON_NET.name}", "Program.cs", "Leaderboard.cs"]
    subprocess.run(compiler, cwd=tmp_path, check=True)
    env = {"PATH": game.service.env["PATH"], "LANG": "C.UTF-8"}
    with subprocess.Popen(["mono", "Program.exe"], cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True) as client:

        def shows(rows, own):
            screen = []
            for line in client.stdout:
                if line == f"{own}\n":
                    assert screen == [f"{rank}. {name}: {score}\n" for rank, name, score in rows]
                    return
                screen = [*screen, line] if line[0].isdigit() else []
            pytest.fail("The client ended.")

        try:
            game.follow(shows)
        finally:
            client.kill()


def test_a_generated_typescript_client_compiles_and_plays_a_season(service, tmp_path):
    if not NODE_MODULES.is_dir():
        pytest.skip("the TypeScript tools are not installed, which needs npm")
    shutil.copytree(Path(__file__).with_name("typescript"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    (tmp_path / "example.ts").write_text(examples.blocks(PAGE, "ts")[0])
    arguments = json.dumps([service.url, service.key, unique()])
    (tmp_path / "main.js").write_text(
        f'import {{ play }} from "./season.js"; console.log(JSON.stringify(await play(...{arguments})));'
    )
    generate = examples.blocks(PAGE, "sh")[1].splitlines()[-1].removeprefix("npx ")
    script = f"{generate} >&2; tsc --strict --module nodenext --target es2022 season.ts >&2; node main.js"
    env = {"PATH": f"{NODE_MODULES / '.bin'}:{service.env['PATH']}", "RANKBOOK_URL": service.url}
    printed = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=env, text=True)
    assert json.loads(printed) == {"scores": [9, 7], "rank": 2, "refusal": "invalid", "deleted": 204}
