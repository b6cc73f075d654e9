.PHONY: test-docs retake-docs

test: test-docs

# The README's examples, the walks, and the manual against the command, on the installed wheel.
test-docs: wheel-env
	$(WHEEL_PYTEST) tests/docs

# Rewrites the walks' output and pictures. They hold timings, so it wants an idle machine.
retake-docs: wheel-env
	$(WHEEL_ENV)/bin/python tests/docs/retake.py
