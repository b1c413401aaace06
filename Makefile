PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

# On Linux, PyPI's torch brings several GB of CUDA, so it is taken only for an NVIDIA GPU.
# `make TORCH_INDEX=` takes whichever torch pip finds by itself.
CPU_INDEX := https://download.pytorch.org/whl/cpu
TORCH_INDEX ?= $(shell [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && echo $(CPU_INDEX))

.PHONY: run test lint benchmarks models crosses

run: $(VENV)/installed
	$(BIN)/lightloom serve $(ARGS)

# Two processes of one thread each, which leaves room for the services that tests start.
test: $(VENV)/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(VENV)/installed-benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

models: $(VENV)/installed
	for model in absorber disc-absorber spheres-si spheres-si-0deg spheres-si-30deg spheres-si-tm spheres-pec crosses-al; do \
		$(BIN)/lightloom rebuild $$model --out models/pretrained || exit; \
	done

crosses: $(VENV)/installed
	$(BIN)/python -m lightloom.arrays.elements.crosses

# Each step ends by leaving a file, so one that has failed is tried again.
$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "lightloom needs Python 3.11 or later, and $(PYTHON) is not. Name one: make PYTHON=python3.12"; \
		exit 1; }
	@$(BIN)/python -c 'import pip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Creating $(VENV)"; $(PYTHON) -m venv --clear $(VENV); }
	@touch $@

$(VENV)/torch: constraints.txt | $(VENV)/created
	@echo "Installing torch $(if $(TORCH_INDEX),from $(TORCH_INDEX),as pip finds it. With CUDA that is several GB)."
	$(INSTALL) $(if $(TORCH_INDEX),--no-deps --index-url $(TORCH_INDEX)) torch
	@touch $@

$(VENV)/installed: pyproject.toml $(VENV)/torch
	@echo "Installing lightloom and its other packages. The first time takes some minutes."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml $(VENV)/torch
	@echo "Installing lightloom with its $* packages. The first time takes some minutes."
	$(INSTALL) --editable ".[$*]"
	@touch $@ $(VENV)/installed
