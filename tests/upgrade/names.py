"""Lists the public names of the checkout that it is run in: `python tests/upgrade/names.py > names.txt`.

A line is a module, or `module:Name`, or `module:Class.member`. What can be called also has its parameters.
"""

import ast
import inspect
import os
import sys
from importlib import import_module
from pathlib import Path

import django

PACKAGES = ("config", "leaderboard", "scores", "seasons")
RUNS_WHEN_IMPORTED = ("config.__main__", "config.asgi", "config.wsgi")


def parameters(target):
    """Such as `season, limit=, *, now`, where `=` marks a default. None if it takes no arguments of its own."""
    defined = inspect.isroutine(target) or inspect.isclass(target) or hasattr(target, "__wrapped__")
    if not (defined and callable(target)):
        return None
    try:
        signature = inspect.signature(target)
    except ValueError:
        return None
    bare = [
        item.replace(annotation=item.empty, default=item.empty if item.default is item.empty else None)
        for item in signature.parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace("=None", "=")


def find(name):
    module, _, path = name.partition(":")
    target = import_module(module)
    for part in filter(None, path.split(".")):
        fields = {field for base in getattr(target, "__mro__", ()) for field in inspect.get_annotations(base)}
        # A form's fields, and a model's composite key, cannot be read from the class.
        fields |= {*getattr(target, "declared_fields", ()), *({"pk"} & set(dir(target)))}
        target = None if part in fields and not hasattr(target, part) else getattr(target, part)
    return target


def defined_in(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names = [node.name]
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            stored = [item for item in ast.walk(node) if isinstance(getattr(item, "ctx", None), ast.Store)]
            inner = set(ast.walk(node.value)) if node.value else set()
            names = [item.id for item in stored if isinstance(item, ast.Name) and item not in inner]
        else:
            continue
        for name in names:
            if not name.startswith("_") and name != "Meta":
                yield name
                if isinstance(node, ast.ClassDef):
                    yield from (f"{name}.{member}" for member in defined_in(node.body))


def main():
    sys.path.insert(0, os.getcwd())
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    for path in sorted(path for package in PACKAGES for path in Path(package).rglob("*.py")):
        module = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        if module not in RUNS_WHEN_IMPORTED:
            print(module)
            for name in dict.fromkeys(defined_in(ast.parse(path.read_text()).body)):
                taken = parameters(find(f"{module}:{name}"))
                print(f"{module}:{name}" + ("" if taken is None else f"({taken})"))


if __name__ == "__main__":
    main()
