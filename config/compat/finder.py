"""An import hook that gives an old module path its names from wherever they are now."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from config.compat.table import MODULES, NAMES


class OldNameFinder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MODULES and name not in NAMES:
            return None
        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _CurrentModuleLoader(name, spec.origin)
            return spec
        is_package = any(old.startswith(f"{name}.") for old in MODULES)
        return ModuleSpec(name, _MovedModuleLoader(), is_package=is_package)


class _MovedModuleLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        _add_old_names(module)
        current = vars(import_module(MODULES[module.__name__])) if module.__name__ in MODULES else {}
        names = [*current, *NAMES.get(module.__name__, ())]
        vars(module)["__all__"] = [name for name in names if not name.startswith("_")]


class _CurrentModuleLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for name, target in NAMES.get(module.__name__, {}).items():
            owner, _, method = name.partition(".")
            if method:  # A class that is still here has lost this method.
                setattr(getattr(module, owner), method, pkgutil.resolve_name(target))
        _add_old_names(module)


def _add_old_names(module: ModuleType) -> None:
    old = module.__name__

    def find(name: str) -> object:
        if name in NAMES.get(old, ()):
            return pkgutil.resolve_name(NAMES[old][name])
        # Python looks here before it imports a submodule, and must then find nothing.
        submodules = {found.name for found in pkgutil.iter_modules(vars(module).get("__path__", []))}
        if old not in MODULES or name.startswith("__") or name in submodules or f"{old}.{name}" in MODULES:
            raise AttributeError(f"module {old!r} has no attribute {name!r}")
        return getattr(import_module(MODULES[old]), name)

    vars(module)["__getattr__"] = find
