.PHONY: gpu-report

# The launches of a step, and their kernels' resources, for docs/gpu.md. It needs no GPU.
gpu-report: .venv/installed
	@scripts/install-packages build test
	@$(call configure,dev,$(WITH_PYTHON))
	@cmake --build --preset dev -j $(JOBS) --target gpu_report
