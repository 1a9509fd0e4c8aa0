PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check bench rebuild setup

run: .venv/ready
	$(BIN)/streamlit run dashboard.py

test: setup
	$(BIN)/pytest

check: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

rebuild: .venv/ready
	$(BIN)/python -m digitviz.rebuild $(ONLY)

setup: .venv/tools-ready

# Where PIP_FIND_LINKS says where the wheels are, the link in requirements.txt is left out.
.venv/ready: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(if $(PIP_FIND_LINKS),grep -v '^--find-links',cat) requirements.txt > .venv/requirements.txt
	$(BIN)/pip install --quiet -r .venv/requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

# The browser tests use the Chromium on PATH. Without one, Playwright fetches its own; failing that, they skip.
.venv/tools-ready: .venv/ready requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	command -v chromium || $(BIN)/playwright install chromium || echo "No browser: the browser tests will skip."
	touch $@
