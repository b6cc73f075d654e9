# Long runs of the fuzzers. The Makefile includes this.

.PHONY: fuzz

FUZZ_SECONDS ?= 600
FUZZERS ?= reader model checkpoint

FUZZ_ARGUMENTS_reader := -max_len=2048
FUZZ_ARGUMENTS_model := tests/data/models
FUZZ_ARGUMENTS_checkpoint := tests/data/checkpoints
fuzz_command = build/asan/fuzz/$(1)_fuzzer -max_total_time=$(FUZZ_SECONDS) -verbosity=0 \
               -print_final_stats=1 -artifact_prefix=build/$(1)- build/corpus/$(1) $(FUZZ_ARGUMENTS_$(1))

# What they find new is kept in build/corpus, and an input that fails is written to build/.
fuzz: .venv/installed
	@scripts/install-packages build test check
	@$(call configure,asan)
	cmake --build build/asan -j $(JOBS) --target $(FUZZERS:%=%_fuzzer)
	mkdir -p $(FUZZERS:%=build/corpus/%)
	printf '%s\n' $(foreach name,$(FUZZERS),"$(call fuzz_command,$(name))") | \
	  xargs -P $(JOBS) -L 1 env
