# Other platforms, built and run on this one. docs/platforms.md describes them.

.PHONY: windows windows-tools test-wine test-windows test-arm test-powershell test-platforms tidy-windows

PLATFORM_PYTEST = build/platforms-env/bin/pytest $(PYTEST_FLAGS)

build/platforms-env/installed:
	@scripts/install-packages python
	@python3 -m venv $(@D) && $(@D)/bin/pip install -q pytest nanobind && touch $@

windows-tools:
	@scripts/install-packages windows
	@scripts/cross-dependencies build/cross windows

windows: windows-tools
	@$(call configure,windows,-Wno-dev -Wno-deprecated -DSPRAT_REQUIRE_NOTICES=ON)
	cmake --build build/windows -j $(JOBS) --target sprat_command sprat_shared

# The least that shows the port to work: sprat.exe, on the tutorial job and more.
test-wine: windows-tools build/platforms-env/installed
	@scripts/install-packages wine
	@$(call configure,windows,-Wno-dev -Wno-deprecated)
	cmake --build build/windows -j $(JOBS) --target sprat_command
	scripts/with-wine $(PLATFORM_PYTEST) tests/platforms/test_windows.py

# conda-forge's Python for Windows, in this machine's version, which configures the extensions.
# NumPy 2 calls functions that Wine 8 lacks. Without micromamba, the tests of Python are skipped.
ifneq ($(shell command -v micromamba),)
WINDOWS_PYTHON := $(CURDIR)/build/windows-python
PYTHON_VERSION = $(shell python3 -c 'import sysconfig; print(sysconfig.get_python_version())')
WINDOWS_PYTHON_FLAGS = -DSPRAT_BUILD_PYTHON=ON -DNB_SUFFIX=.pyd -DNB_SUFFIX_S=.pyd \
  -DPython_EXECUTABLE="$(CURDIR)/build/platforms-env/bin/python" \
  -DPython_INCLUDE_DIR="$(WINDOWS_PYTHON)/include" \
  -DPython_LIBRARY="$(WINDOWS_PYTHON)/libs/python$(subst .,,$(PYTHON_VERSION)).lib"

test-windows: build/windows-python/installed
build/windows-python/installed: build/platforms-env/installed
	rm -rf $(@D)
	CONDA_OVERRIDE_WIN=10 micromamba create -q -y -p "$(WINDOWS_PYTHON)" --platform win-64 \
	  -c conda-forge python=$(PYTHON_VERSION)
	build/platforms-env/bin/pip install -q --platform win_amd64 --only-binary :all: --no-compile \
	  --target $(@D)/Lib/site-packages 'numpy<2' && touch $@
endif

test-windows: windows-tools build/platforms-env/installed
	@scripts/install-packages wine
	@scripts/cross-dependencies build/cross windows-tests
	@$(call configure,windows,-Wno-dev -Wno-deprecated -DSPRAT_BUILD_TESTS=ON $(WINDOWS_PYTHON_FLAGS))
	cmake --build build/windows -j $(JOBS)
	scripts/with-wine ctest --test-dir build/windows -j $(JOBS) --output-on-failure --no-tests=error
	scripts/with-wine $(PLATFORM_PYTEST) tests/platforms/test_windows*.py

test-arm:
	@scripts/install-packages arm
	@scripts/cross-dependencies build/cross arm
	@$(call configure,arm)
	cmake --build build/arm -j $(JOBS) --target sprat_command backend_tests
	ctest --test-dir build/arm/tests/backend -j $(JOBS) --output-on-failure --no-tests=error

build/powershell/bin/pwsh:
	micromamba create -q -y -p "$(CURDIR)/build/powershell" -c conda-forge powershell

test-powershell: build build/platforms-env/installed build/powershell/bin/pwsh
	PATH="$$PATH:$(CURDIR)/build/powershell/bin" $(PLATFORM_PYTEST) --build=build/release \
	  -m slow tests/cli/test_completion.py

test-platforms: build test-windows test-arm test-powershell
	scripts/with-wine $(PLATFORM_PYTEST) --build=build/release tests/platforms/test_exchange.py

# Clang reads the files for Windows with MinGW's headers. Nothing is built.
tidy-windows: windows-tools
	@scripts/install-packages check
	printf '%s\n' $(filter src/%,$(WINDOWS_FILES)) | xargs -t -P $(JOBS) -I FILE \
	  $$(command -v clang-tidy-22 || echo clang-tidy) --quiet '--checks=-clang-analyzer-*' FILE -- \
	  --target=x86_64-w64-mingw32 -std=c++20 -D_WIN32_WINNT=0x0A00 -Iinclude -Isrc \
	  -isystem build/cross/sources/fmt/include
