# What is published, into build/dist.

.PHONY: check-release release windows-zip

RELEASE_TOOLS := build/release-env/bin

# The suites that are too slow for every change, after those that are not.
check-release:
	.ci/run
	$(MAKE) STRICT=1 asan tsan analyze test-platforms test-doctor test-installs

build/release-env/installed:
	@scripts/install-packages build python
	@python3 -m venv $(@D) && $(@D)/bin/pip install -q auditwheel build patchelf twine && touch $@

# The wheel is built from the sdist, which proves that whole. auditwheel gives it the oldest
# manylinux tag that its symbols allow. The libraries named *-sprat.so are in the wheel already.
release: build/release-env/installed
	rm -rf build/unrepaired build/dist/*.whl build/dist/*.tar.gz
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(RELEASE_TOOLS)/python -m build --outdir build/unrepaired \
	  -Ccmake.define.SPRAT_REQUIRE_NOTICES=ON .
	PATH="$(abspath $(RELEASE_TOOLS)):$$PATH" auditwheel repair --wheel-dir build/dist \
	  --exclude '*-sprat.so*' build/unrepaired/*.whl
	mv build/unrepaired/*.tar.gz build/dist
	$(RELEASE_TOOLS)/twine check --strict build/dist/*.whl build/dist/*.tar.gz

windows-zip: windows
	python3 scripts/windows_zip.py build/windows build/dist
