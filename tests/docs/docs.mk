.PHONY: test-docs

test: test-docs

# The README's examples, and the manual against the command, on the installed wheel.
test-docs: wheel-env
	$(WHEEL_PYTEST) tests/docs
