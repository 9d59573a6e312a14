PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find src -name '*.py')
KERNELS := $(shell find src csrc -name '*.pyx' -o -name '*.pxd' -o -name '*.pxi' -o -name '*.h')

.PHONY: demo test lint test-debug test-serial bench race clean

demo: .venv/built
	$(BIN)/python examples/demo.py

test: .venv/built .venv/tools
	$(BIN)/python -m pytest $(ARGS)

# cython-lint runs pycodestyle by name.
lint: .venv/built .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter-out %.h,$(KERNELS))
	$(BIN)/mypy

# These two build beside the normal kernels, and test that copy.
test-debug: .venv/built .venv/tools
	MOIETY_DEBUG=1 $(BIN)/python setup.py -q build --build-base build/debug --build-lib build/debug/lib
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 PYTHONMALLOC=malloc \
		PYTHONPATH=build/debug/lib $(BIN)/python -m pytest tests --capture=sys $(ARGS)

test-serial: .venv/built .venv/tools
	MOIETY_OPENMP=0 CPPFLAGS=-DMOIETY_BASELINE_ONLY \
		$(BIN)/python setup.py -q build --build-base build/serial --build-lib build/serial/lib
	PYTHONPATH=build/serial/lib $(BIN)/python -m pytest tests $(ARGS)

bench: .venv/built .venv/tools
	$(BIN)/python -m pytest benchmarks/test_overhead.py
	$(BIN)/asv machine --yes
	$(BIN)/asv run --python=same --show-stderr $(ARGS)

race: .venv/built .venv-peers/installed
	$(BIN)/python -m benchmarks.race $(ARGS)

clean:
	rm -rf build .venv .venv-peers .asv src/*.egg-info
	find src -name '*.so' -delete

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'setuptools>=77' 'Cython>=3.1.2'
	@echo "Compiling the kernels, which takes a few minutes"
	$(BIN)/python setup.py -q build_ext --inplace
	$(BIN)/pip install --quiet --no-build-isolation --editable .
	touch $@

.venv/built: .venv/installed setup.py $(KERNELS) $(SOURCES)
	$(BIN)/python setup.py -q build_ext --inplace
	$(BIN)/python -m compileall -q src
	touch $@

.venv/tools: .venv/installed
	$(BIN)/pip install --quiet --no-build-isolation --editable '.[dev]'
	touch $@

.venv-peers/installed: benchmarks/race/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@
