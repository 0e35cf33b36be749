# Each target sets up all that it needs. PYTHON=python3.12 picks the interpreter for a new .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test faults bench lint browser

demo: .venv/.installed
	@exec $(BIN)/rankbook demo $(ARGS)

test: lint browser
	$(BIN)/pytest -m "not faults" $(ARGS)

# pytest exits with 5 when no test is selected.
faults: .venv/.installed-dev
	$(BIN)/pytest -m faults $(ARGS) || [ $$? -eq 5 ]

bench: .venv/.installed-dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

# An empty home keeps the check of migrations away from any Rankbook that is running.
lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	RANKBOOK_HOME=.venv/no-home $(BIN)/python manage.py makemigrations --check --dry-run

browser: .venv/.installed-dev
	@if command -v chromium >/dev/null || command -v chromium-browser >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium; then :; \
	else $(BIN)/playwright install chromium; fi

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Rankbook needs Python 3.11 or newer, and $(PYTHON) is not: try make PYTHON=python3.12" >&2; \
		exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/.installed
