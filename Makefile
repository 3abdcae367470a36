PYTHON ?= python3
LOWEST_OPTIONS ?= -n auto
BIN = $(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test test-lowest lint

# Each example is meant to fail, so exit 1 is success here and anything else is not.
demo: .venv-demo/installed
	@echo "\$$ prefixlint check"
	@cd examples/support_bot && { ../../.venv-demo/$(BIN)/prefixlint check --no-cache; test $$? -eq 1; }
	@echo
	@echo "\$$ prefixlint governor check"
	@.venv-demo/$(BIN)/prefixlint governor check --start examples/governor; test $$? -eq 1

test: .venv/installed
	.venv/$(BIN)/python -m pytest -q -n auto

# Only the product's own dependencies are lowered. The tools in `dev` have no lower bounds.
test-lowest: .venv/installed
	.venv/$(BIN)/python -m pip install -q uv
	.venv/$(BIN)/uv venv -q --clear --seed --python .venv .venv-lowest
	.venv/$(BIN)/uv pip compile -q --python .venv-lowest --resolution lowest-direct --extra all --no-deps \
		pyproject.toml > .venv-lowest/lowest.txt
	.venv/$(BIN)/uv pip install -q --python .venv-lowest --constraint .venv-lowest/lowest.txt -e ".[dev]"
	.venv-lowest/$(BIN)/python -m pytest -q $(LOWEST_OPTIONS)

# mypy and import-linter find modules by folder, so they read a copy that is laid out as the wheel is.
lint: .venv/installed
	.venv/$(BIN)/ruff check .
	.venv/$(BIN)/ruff format --check .
	rm -rf .layout && mkdir .layout && cp -pR prefixlint .layout && cp -pR checks governor .layout/prefixlint
	cd .layout && ../.venv/$(BIN)/mypy --config-file ../pyproject.toml --cache-dir ../.mypy_cache
	cd .layout && ../.venv/$(BIN)/lint-imports --config ../pyproject.toml --no-cache

.venv-demo/installed: EXTRAS = offline
.venv/installed: EXTRAS = dev
.venv/installed .venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/$(BIN)/python -m pip install -q -e ".[$(EXTRAS)]"
	touch $@
