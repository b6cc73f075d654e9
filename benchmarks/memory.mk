# The Makefile includes this.

.PHONY: bench-memory

bench-memory: dev
	$(TOOLS)/python benchmarks/memory.py build/dev
