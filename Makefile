# Every target creates the environment that it needs. Only `lint`, `test` and `assets` need Node.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Run a second time with the Pygments release that a plain install resolves and that garbles tracebacks.
ERROR_FACT_TESTS := $(addprefix tests/analysis/test_,errors.py exception_info.py situations.py)

.PHONY: demo test test-browser test-python lint assets bench

demo: .venv/demo.stamp
	$(BIN)/jupyter-eli5 demo $(ARGS)

test: lint
	cd js && npm test
	$(BIN)/python scripts/find_browser.py
	$(BIN)/python tests/support/dsh/install.py
	$(if $(ARGS),$(BIN)/pytest $(ARGS),$(MAKE) --jobs=2 --output-sync --keep-going test-browser test-python)

# The two halves of the suite take about the same time.
test-browser:
	$(BIN)/pytest tests/browser

test-python:
	$(BIN)/pytest --ignore=tests/browser
	ELI5_TEST_PYGMENTS=3.0.0 $(BIN)/pytest -q $(ERROR_FACT_TESTS)

lint: .venv/test.stamp js/node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/settings_page.py --check
	$(BIN)/python scripts/rules_page.py --check
	$(BIN)/python scripts/protocol_types.py --check
	js/node_modules/.bin/biome ci --error-on-warnings
	js/node_modules/.bin/tsc -p js
	cd js && npm run -s fresh

assets: .venv/test.stamp js/node_modules/.package-lock.json
	cd js && npm run build

bench: .venv/test.stamp
	$(BIN)/python -m benchmarks $(ARGS)

.venv/demo.stamp: EXTRAS = local,demo
.venv/test.stamp: EXTRAS = local,demo,test
.venv/%.stamp: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[$(EXTRAS)]"
	$(BIN)/python scripts/link_assets.py
	$(BIN)/python -m compileall -q eli5_jupyter
	touch $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

js/node_modules/.package-lock.json: js/package-lock.json
	cd js && npm ci --no-audit --no-fund
