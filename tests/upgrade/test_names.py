"""A program that imports the first release's modules keeps working."""

import ast
import subprocess
import sys

import pytest

from config.compat import table
from tests.support.stack import CHECKOUT, clean_environment
from tests.upgrade import names, stored

RELEASED = (stored.FOLDER / "names.txt").read_text().splitlines()


def arguments(parameters):
    """The names that go by position, those that go by keyword, those that are required, and the two catch-alls."""
    found = ast.parse(f"lambda {parameters.replace('=', '=0')}: 0").body[0].value.args
    positional = [item.arg for item in (*found.posonlyargs, *found.args)]
    required = {*positional[: len(positional) - len(found.defaults)]}
    required |= {item.arg for item, default in zip(found.kwonlyargs, found.kw_defaults, strict=True) if not default}
    by_keyword = {item.arg for item in (*found.args, *found.kwonlyargs)}
    return positional, by_keyword, required, (bool(found.vararg), bool(found.kwarg))


def takes_all_of(new, old):
    positional, by_keyword, required, rest = arguments(new)
    old_positional, old_by_keyword, old_required, old_rest = arguments(old)
    return (
        positional[: len(old_positional)] == old_positional
        and by_keyword >= old_by_keyword
        and required <= old_required
        and all(now >= then for now, then in zip(rest, old_rest, strict=True))
    )


@pytest.mark.parametrize(
    ("new", "fits"),
    [("a, b=, c=, *, d", True), ("a, x=, *, d", False), ("a, b, *, d", False), ("a, b=, *, d, e", False)],
)
def test_the_comparison_allows_only_new_parameters_that_have_defaults(new, fits):
    assert takes_all_of(new, "a, b=, *, d") is fits


def test_every_released_name_exists_and_takes_the_arguments_that_it_took():
    broken = []
    for line in RELEASED:
        name, called, old = line.removesuffix(")").partition("(")
        try:
            new = names.parameters(names.find(name))
        except (ImportError, AttributeError):
            broken.append(f"{name} is gone")
            continue
        if called and (new is None or not takes_all_of(new, old)):
            broken.append(f"{line} now takes ({new})")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    "line", ["from scores import intake", "import seasons.values", "from scores.files.rows import *"]
)
def test_an_old_path_can_be_a_program_s_first_import(line):
    assert subprocess.run([sys.executable, "-c", line], env=clean_environment(), check=False).returncode == 0


def test_the_project_itself_uses_no_old_name():
    moved = {old for old in table.MODULES if not (CHECKOUT / old.replace(".", "/") / "__init__.py").exists()}
    old = moved | {f"{module}.{name}" for module, renamed in table.NAMES.items() for name in renamed}
    released = {line.partition("(")[0].replace(":", ".") for line in RELEASED if ":" in line}
    old |= {name for name in released if name.rpartition(".")[0] in table.MODULES}
    paths = [path for package in (*names.PACKAGES, "tests") for path in (CHECKOUT / package).rglob("*.py")]
    used = set()
    for path in paths:
        if "compat" not in path.stem and "compat" not in path.parts:
            nodes = list(ast.walk(ast.parse(path.read_text())))
            imported = {
                alias.asname or alias.name: f"{node.module}.{alias.name}"
                for node in nodes
                if isinstance(node, ast.ImportFrom)
                for alias in node.names
            }
            used |= {*imported.values(), *(name.rpartition(".")[0] for name in imported.values())}
            used |= {
                f"{imported.get(node.value.id)}.{node.attr}"
                for node in nodes
                if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
            }
    assert not used & old
