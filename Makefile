# Each target sets up all that it needs. PYTHON=python3.12 picks the interpreter for a new .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

PYTEST := $(BIN)/pytest -n auto --maxprocesses=8
# Without bytecode files, each of the many processes that the tests start would compile its code again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test faults bench lint browser promtool provider clients

demo: .venv/.installed
	@exec $(BIN)/rankbook demo $(ARGS)

quick: lint provider
	$(PYTEST) -m "not faults" --quick -rfE $(ARGS)

# On a new machine, Chromium is downloaded while mypy runs.
test: promtool provider
	@$(MAKE) --no-print-directory -j2 lint clients
	$(PYTEST) -m "not faults" $(ARGS)

faults: browser
	$(PYTEST) -m faults $(ARGS)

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

# For the examples of docs/game-clients.md. It follows `browser`, as only one apt-get can install at a time.
MONO := mono-mcs libmono-system-net-http4.0-cil libnewtonsoft-json5.0-cil
clients: browser
	@set -e; missing=; \
	dpkg --status $(MONO) >/dev/null 2>&1 || missing="$(MONO)"; \
	command -v npm >/dev/null || missing="$$missing npm"; \
	if [ -z "$$missing" ]; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then apt-get update -qq; \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing; \
	else echo "Some tests of game clients will be skipped without these packages of Debian: $$missing" >&2; fi
	@if command -v npm >/dev/null; then $(MAKE) --no-print-directory .venv/typescript/.installed; fi

.venv/typescript/.installed: tests/system/typescript/package.json tests/system/typescript/package-lock.json
	mkdir -p $(@D) && cp $^ $(@D) && cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

# conda-forge has none. Debian's package is only unpacked, as installing it would start a Prometheus server.
promtool: .venv/.installed-dev
	@if command -v promtool >/dev/null || [ -x $(BIN)/promtool ]; then :; \
	elif command -v apt-get >/dev/null; then set -e; \
		[ "$$(id -u)" != 0 ] || apt-get update -qq; \
		rm -rf .venv/debian; mkdir .venv/debian; cd .venv/debian; \
		apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; \
		dpkg-deb --extract *.deb .; mv usr/bin/promtool ../bin/; cd ..; rm -r debian; \
	else echo "promtool is not on PATH, so the tests of the alert rules will be skipped." >&2; fi

# The last oidc-provider-mock for Python 3.11 fails with Rankbook's Authlib, so its process gets an older one.
provider: .venv/provider-authlib
.venv/provider-authlib: | .venv/.installed-dev
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --target $@ authlib==1.9.12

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
