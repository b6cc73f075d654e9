# The Python package's targets. The Makefile includes this.

.PHONY: wheel wheel-env test-oldest test-installs bench-python bench-pytorch

WHEEL_ENV := build/wheel/env
WHEEL_PYTEST = $(WHEEL_ENV)/bin/python -m pytest --build=build/dev $(PYTEST_FLAGS)
OLDEST_PYTEST = build/oldest/bin/python -m pytest --build=build/dev $(PYTEST_FLAGS)

# It is built within build/dev, so the engine is not compiled again.
wheel: dev
	rm -rf build/wheel
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(TOOLS)/pip wheel -q --no-deps --no-build-isolation \
	  --config-settings build-dir=build/dev --wheel-dir build/wheel .

# The wheel is installed in an environment of its own, with links to the tools in .venv.
wheel-env: wheel
	$(TOOLS)/python -m venv --without-pip $(WHEEL_ENV)
	$(TOOLS)/pip --python $(WHEEL_ENV)/bin/python install -q --no-deps build/wheel/sprat-*.whl
	ln -s "$(abspath $(TOOLS)/..)"/lib/python3*/site-packages/* \
	  $(WHEEL_ENV)/lib/python3*/site-packages

build/oldest/installed: requirements-oldest.txt .venv/installed
	@echo "Installing $< into build/oldest"
	@$(TOOLS)/python -m venv --clear $(@D) && $(@D)/bin/pip install -q --no-compile -r $< && touch $@

test-oldest: wheel build/oldest/installed
	build/oldest/bin/pip install -q --no-deps --force-reinstall build/wheel/sprat-*.whl
	build/oldest/bin/python -m pytest --noconftest tests/python/test_tags.py
	$(OLDEST_PYTEST) tests/torch
	$(OLDEST_PYTEST) tests/loader
	$(OLDEST_PYTEST) tests/doctor/test_apply.py -k "not without_a_package"

# The loader's tests count threads and child processes, so they get a process of their own.
test-python: wheel-env test-oldest
	$(WHEEL_PYTEST) tests/python
	$(WHEEL_PYTEST) tests/torch
	$(WHEEL_PYTEST) tests/loader

# pip installs the checkout, a wheel and a Git URL, each in a new environment. That is three builds.
test-installs: .venv/installed
	$(TOOLS)/pytest -m slow tests/python/test_install.py

bench-python: wheel-env
	$(WHEEL_ENV)/bin/python benchmarks/package.py
	$(if $(DATA_FOLDER),$(WHEEL_ENV)/bin/python benchmarks/package.py --tables "$(DATA_FOLDER)/tables/index.tsv")

bench-pytorch: wheel-env
	$(WHEEL_ENV)/bin/python benchmarks/pytorch.py $(WHEEL_ENV)/bin/sprat \
	  $(if $(DATA_FOLDER),--data "$(DATA_FOLDER)")
