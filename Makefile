PYTHON ?= python3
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

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "CLDiff needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@
