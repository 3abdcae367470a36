PYTHON ?= python3

.PHONY: demo test lint

# Each example is meant to fail, so exit 1 is success here and anything else is not.
demo: .venv-demo/installed
	@echo "\$$ prefixlint check"
	@cd examples/support_bot && { ../../.venv-demo/bin/prefixlint check --no-cache; test $$? -eq 1; }
	@echo
	@echo "\$$ prefixlint governor check"
	@.venv-demo/bin/prefixlint governor check --start examples/governor; test $$? -eq 1

test: .venv/installed
	.venv/bin/python -m pytest -q -n auto

# mypy and import-linter find modules by folder, so they read a copy that is laid out as the wheel is.
lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	rm -rf .layout && mkdir .layout && cp -pR prefixlint .layout && cp -pR checks governor .layout/prefixlint
	cd .layout && ../.venv/bin/mypy --config-file ../pyproject.toml --cache-dir ../.mypy_cache
	cd .layout && ../.venv/bin/lint-imports --config ../pyproject.toml --no-cache

.venv-demo/installed: EXTRAS = offline
.venv/installed: EXTRAS = dev
.venv/installed .venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q -e ".[$(EXTRAS)]"
	touch $@
