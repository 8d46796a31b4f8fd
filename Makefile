# Paths stay relative, so the checkout may sit in a folder with a space in its name.
PYTHON ?= python3
VENV := .venv/bin/python
FRAMEWORKS := .venv/frameworks/bin/python
SOURCE := agents memory chat config benchmarks training manage.py

.PHONY: run install test pytest quick lint

run: install
	@exec $(VENV) manage.py up $(ARGS)

install: .venv/installed

# The linters run beside the tests, many of which wait for a server.
test: .venv/installed-dev .venv/installed-frameworks
	@$(MAKE) --no-print-directory -j 2 lint pytest

# Bytecode is compiled first, because the tests start dozens of processes.
pytest:
	@$(VENV) -m compileall -q $(SOURCE)
	$(VENV) -m pytest -n 2 --dist loadfile --no-loadscope-reorder -rs $(ARGS)

quick: lint
	$(VENV) -m pytest -n 2 --dist loadfile -m 'not slow' $(ARGS)

lint: .venv/installed-dev .venv/installed-frameworks
	$(VENV) -m ruff check .
	$(VENV) -m ruff format --check .
	SECRET_KEY=only-for-mypy $(VENV) -m mypy $(SOURCE)
	cd clients/python && ../../$(VENV) -m mypy --python-executable ../../$(FRAMEWORKS) recallery_client
	.venv/bin/lint-imports --no-cache

.venv/installed: requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Recallery needs Python 3.11 or newer. Name one: make PYTHON=python3.12 run"; exit 1; }
	@test -x .venv/bin/pip || $(PYTHON) -m venv .venv || \
		{ echo "Could not create .venv. On Debian and Ubuntu, install python3-venv first."; exit 1; }
	@$(VENV) -m pip install --disable-pip-version-check -r requirements.txt || \
		{ echo "Could not install the Python packages. Check the network and run make again."; exit 1; }
	@touch $@

.venv/installed-dev: .venv/installed pyproject.toml
	$(VENV) -m pip install --quiet 'pip>=25.1'
	$(VENV) -m pip install --quiet --group dev -r requirements.txt
	@touch $@

.venv/installed-frameworks: .venv/installed-dev clients/python/pyproject.toml
	$(VENV) -m venv --without-pip .venv/frameworks
	$(VENV) -m pip --python $(FRAMEWORKS) install --quiet --group frameworks --editable clients/python
	@touch $@
