"""What the manual says, where that can be checked."""

import inspect
import json
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

from leaderboard.publishing import publisher
from seasons import score_text
from seasons.models import Season
from tests.support import examples
from tests.support.stack import CHECKOUT
from tests.upgrade.stored import differences

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted((CHECKOUT / "docs").glob("*.md"))]

SOURCE_FOLDERS = ("config", "leaderboard", "scores", "seasons", "templates", "tests")
OFFERED = re.findall(r"(?m)^\| `([\w.]+)(?:\((.*?)\))?`", (CHECKOUT / "docs/python.md").read_text())


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return [link.partition("#")[::2] for link in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in link]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in links(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_source_path_exists(page):
    quoted = re.findall(r"`([\w./-]+)`", prose(page))
    paths = [name for name in quoted if "/" in name and name.partition("/")[0] in SOURCE_FOLDERS]
    assert [path for path in paths if not (CHECKOUT / path).exists()] == []

    # A file may also be named by the end of its path.
    sources = [path for folder in SOURCE_FOLDERS for path in (CHECKOUT / folder).rglob("*.*")]
    files = [name for name in quoted if re.search(r"\w\.(py|sql|lua)$", name)]
    assert [name for name in files if not any(str(path).endswith(f"/{name}") for path in sources)] == []


@pytest.mark.parametrize(("name", "parameters"), OFFERED, ids=[name for name, _ in OFFERED])
def test_an_offered_name_imports_and_takes_its_parameters(name, parameters):
    found = pkgutil.resolve_name(name)
    if inspect.isfunction(found) or inspect.isclass(found):
        assert f"{found.__module__}.{found.__name__}" == name, "it has moved, and the page names its old path"
    if parameters:
        listed = parameters.split(", ")
        assert list(inspect.signature(found).parameters)[: len(listed)] == listed


def test_the_python_example_writes_and_reads(season, capsys):
    program = examples.run("python.md")
    assert capsys.readouterr().out.splitlines() == examples.promised_output("python.md")

    publisher.publish(program["season"].pk, wait=10)
    assert [(member.player_id, member.score, member.rank) for member in program["top_ten"]()] == [("mia", 1200, 1)]


@pytest.mark.parametrize(("page", "season_id", "count"), [("boards.md", "s1", 4), ("leagues.md", "clans", 6)])
def test_the_requests_of_a_page_get_the_replies_that_it_shows(api, page, season_id, count):
    text = (CHECKOUT / "docs" / page).read_text()
    requests = re.findall(r"(?s)```http\n(\w+) (\S+)\n(.*?)```\n(?:```json\n(.*?)```)?", text)
    assert len(requests) == count
    for method, path, body, shown in requests:
        reply = api.request(method, path, json=json.loads(body) if body else None).raise_for_status()
        assert list(differences(json.loads(shown or "{}"), reply.json())) == []
        for season in Season.objects.filter(slug=season_id):
            publisher.publish(season.pk, wait=10)


def test_the_examples_of_score_text_are_what_is_shown():
    text = (CHECKOUT / "docs/boards.md").read_text()
    scores = re.findall(r"(?m)^\| `(\w+)` \| (\d) \| (\d+) \| `(.*)` \|$", text)
    assert scores and all(score_text.show(int(n), kind, int(places)) == shown for kind, places, n, shown in scores)


def test_the_readme_lists_every_page():
    assert {Path(name).name for name, _ in links(PAGES[0])} >= {page.name for page in PAGES[1:]}


def test_every_setting_is_listed():
    source = "".join(path.read_text() for path in (CHECKOUT / "config/settings").glob("*.py"))
    read = set(re.findall(r'(?:env\.\w+|_one_of)\("([A-Z_]+)"', source))
    assert "DATABASE_URL" in read
    assert read <= set(re.findall(r"`([A-Z_]+)`", (CHECKOUT / "docs/settings.md").read_text()))


def test_the_readmes_first_write_is_ranked(service):
    [script] = re.findall(r"(?ms)^```sh\n(.*?)^```", PAGES[0].read_text())
    *writing, reading = script.replace("http://127.0.0.1:8000", service.url).splitlines()
    # Asked until it shows, as a busy machine may need longer than the page's pause.
    patient = [*writing, f"until {reading} | grep '\"rank\":1,'; do sleep 1; done"]
    env = {**service.env, "PATH": f"{Path(sys.executable).parent}:{service.env['PATH']}"}
    shown = subprocess.check_output(["sh", "-ec", "\n".join(patient)], env=env, text=True, timeout=60)
    season, result, rank = map(json.loads, shown.splitlines())
    assert (season["state"], result["outcome"], rank["score"]) == ("open", "accepted", 1200)
