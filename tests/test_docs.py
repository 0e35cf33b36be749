"""What the manual says, where that can be checked."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.stack import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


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
