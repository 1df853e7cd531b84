PYTHON ?= python$(shell cat .python-version)
IN_VENV := . .venv/bin/activate &&

.PHONY: demo test lint install

demo: install
	$(IN_VENV) dvc repro
	@echo
	@echo "Scores: . .venv/bin/activate, then 'dvc metrics show', or 'cldiff serve' for the MLflow UI"
	@echo "Report: data/report/index.html"

test: install
	$(IN_VENV) OMP_WAIT_POLICY=PASSIVE pytest --numprocesses 2 --dist worksteal

lint: install
	$(IN_VENV) ruff check . && ruff format --check . && mypy && lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	@command -v $(PYTHON) >/dev/null || { echo "CLDiff needs $(PYTHON). Install it, or name it: make PYTHON=/path/to/python"; exit 1; }
	test "$$(.venv/bin/python -V 2>&1)" = "$$($(PYTHON) -V)" || $(PYTHON) -m venv --clear .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@
