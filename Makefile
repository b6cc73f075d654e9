# The front door. CMake does the building; docs/contributing.md describes each target.

# A table for `make demo`. Without one it generates its own.
DATA ?= build/demo/hires.csv
# A folder of outside data, for the conformance tests and the benchmarks.
DATA_FOLDER ?=
PREFIX ?= /usr/local
export JOBS ?= $(shell nproc)
# If set, a warning or a missing tool is an error.
STRICT ?=

TOOLS := .venv/bin
# A Python that has benchmarks/requirements.txt. Without one they are installed.
PEERS ?= build/peers/bin/python
PEERS_READY = $(if $(filter build/peers/%,$(PEERS)),build/peers/installed)
CPP_FILES = $(shell find include src cli $(wildcard python) tests benchmarks fuzz examples -name '*.h' -o -name '*.cpp' -o -name '*.c')
# These compile only for Windows, so `make tidy-windows` checks them.
WINDOWS_FILES = $(wildcard src/system/windows/*.cpp tests/*/*_windows_test.cpp)
# The first argument names a preset, and the second adds flags.
configure = cmake --preset $(1) --log-level=WARNING -DSPRAT_STRICT=$(if $(STRICT),ON,OFF) \
            $(CMAKE_FLAGS) $(2) \
            -DSPRAT_DATA="$(if $(DATA_FOLDER),$(abspath $(DATA_FOLDER)))" >/dev/null
PYTEST_FLAGS = $(if $(DATA_FOLDER),--data="$(DATA_FOLDER)") $(if $(STRICT),--no-skips)
WITH_PYTHON = -DSPRAT_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(CURDIR)/$(TOOLS)/python"
# The tools' bytecode is written as they are first imported, which is a small part of the whole.
unexport PYTHONDONTWRITEBYTECODE

.NOTPARALLEL:
.DELETE_ON_ERROR:
.PHONY: build install demo dev test test-engine test-python lint tidy analyze format asan tsan \
        bench bench-speed bench-accuracy bench-real bench-tune bench-reader bench-loader bench-memory \
        bench-scaling bench-serving bench-explaining clean

build:
	@scripts/install-packages build
	@cmake --preset release --log-level=WARNING $(CMAKE_FLAGS) >/dev/null
	cmake --build --preset release -j $(JOBS)

install: build
	cmake --install build/release --prefix "$(PREFIX)"

build/demo/hires.csv: examples/make_table.py
	@mkdir -p $(@D)
	python3 $< > $@

demo: build build/demo/hires.csv
	build/release/sprat train "$(DATA)" -o build/demo/model.sprat
	build/release/sprat predict build/demo/model.sprat "$(DATA)" -o build/demo/predictions.csv
	@head -n 6 build/demo/predictions.csv

dev: .venv/installed
	@scripts/install-packages build test
	@$(call configure,dev,$(WITH_PYTHON))
	cmake --build --preset dev -j $(JOBS)

.venv/installed: requirements-dev.txt
	@scripts/install-packages build test
	@echo "Installing the Python tools of $< into .venv"
	@python3 -m venv .venv && $(TOOLS)/pip install -q --no-compile -r $< && touch $@

test: test-engine test-python

test-engine: dev
	ctest --preset dev -j $(JOBS)
	$(TOOLS)/pytest --build=build/dev $(PYTEST_FLAGS)

# mypy reads a stub that the build writes.
lint: dev
	@scripts/install-packages check
	@echo clang-format && clang-format --dry-run --Werror $(CPP_FILES)
	python3 scripts/check_layers.py
	python3 scripts/check_imports.py
	python3 scripts/messages.py
	$(TOOLS)/ruff format --check .
	$(TOOLS)/ruff check .
	$(TOOLS)/mypy

# How far the path analyser follows each function. Its own default takes nearly three times as long.
ANALYZER_NODES ?= 50000
TIDY_FLAGS_tidy = '--checks=-clang-analyzer-*'
TIDY_FLAGS_analyze = $(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES))
# A new Clang faults two things in the system's headers: stable_sort's buffer, and __COUNTER__.
TIDY_COMPILER_FLAGS = -I"$(CURDIR)/include" -I"$(CURDIR)/tests" -Wno-error=deprecated-declarations \
                      -Wno-c2y-extensions -Wno-unknown-warning-option
tidy analyze: .venv/installed
	@scripts/install-packages build test check
	@$(call configure,$@,$(WITH_PYTHON))
	@python3 scripts/tidy.py build/$@ $(filter-out $(WINDOWS_FILES),$(filter %.cpp,$(CPP_FILES))) \
	  -- $(addprefix --extra-arg=,$(TIDY_COMPILER_FLAGS)) $(TIDY_FLAGS_$@)

format: .venv/installed
	@echo clang-format && clang-format -i $(CPP_FILES)
	$(TOOLS)/ruff format .

asan tsan: .venv/installed
	@scripts/install-packages build test check
	@$(call configure,$@)
	cmake --build --preset $@ -j $(JOBS)
	ctest --preset $@ -j $(JOBS)

build/peers/installed: benchmarks/requirements.txt
	@echo "Installing the peers of $< into build/peers (several GB)"
	@python3 -m venv build/peers && build/peers/bin/pip install -q -r $< && touch $@

bench: bench-speed bench-reader bench-accuracy bench-real bench-serving bench-explaining \
       bench-loader bench-memory

bench-speed: dev $(PEERS_READY)
	$(PEERS) benchmarks/speed.py build/dev $(if $(DATA_FOLDER),--data "$(DATA_FOLDER)")

bench-accuracy: dev $(PEERS_READY)
	$(PEERS) benchmarks/accuracy.py build/dev "$(DATA_FOLDER)/tables/index.tsv"

bench-real: dev $(PEERS_READY)
	$(PEERS) benchmarks/real.py build/dev "$(DATA_FOLDER)/real/index.tsv"

bench-tune: dev $(PEERS_READY)
	$(PEERS) benchmarks/accuracy.py build/dev "$(DATA_FOLDER)/tables/index.tsv" --tune 60

bench-serving: dev $(PEERS_READY)
	PYTHONPATH=build/dev/site $(PEERS) benchmarks/serving.py build/dev

bench-explaining: dev $(PEERS_READY)
	PYTHONPATH=build/dev/site $(PEERS) benchmarks/explaining.py "$(DATA_FOLDER)"

bench-scaling: dev
	$(TOOLS)/python benchmarks/scaling.py build/dev/sprat

bench-memory: dev
	$(TOOLS)/python benchmarks/memory.py build/dev

bench-reader: dev $(PEERS_READY)
	$(PEERS) benchmarks/reader/compare.py build/dev $(if $(DATA_FOLDER),--data "$(DATA_FOLDER)")

bench-loader: wheel-env
	$(WHEEL_ENV)/bin/python benchmarks/loader.py

include $(wildcard */*.mk tests/*/*.mk)

clean:
	rm -rf build .venv
