# Long runs of the fuzzers. The Makefile includes this.

.PHONY: fuzz

FUZZ_SECONDS ?= 600
FUZZERS ?= reader model checkpoint

# What they find new is kept in build/corpus, and an input that fails is written to build/.
fuzz: .venv/installed
	@scripts/install-packages build test check
	@$(call configure,asan)
	cmake --build build/asan -j $(JOBS) --target $(FUZZERS:%=%_fuzzer)
	mkdir -p $(FUZZERS:%=build/corpus/%)
	printf '%s\n' $(FUZZERS) | xargs -P $(JOBS) -I NAME build/asan/fuzz/NAME_fuzzer \
	  -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/NAME- \
	  build/corpus/NAME tests/data/models tests/data/checkpoints
