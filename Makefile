PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: run test lint benchmarks models crosses

run: .venv/installed
	$(BIN)/lightloom serve $(ARGS)

# Two processes of one thread each: the workers that tests start run at the lowest priority.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

models: .venv/installed
	for model in absorber spheres-si spheres-si-0deg spheres-si-30deg spheres-si-tm spheres-pec crosses-al; do \
		$(BIN)/lightloom rebuild $$model --out models/pretrained || exit; \
	done

crosses: .venv/installed
	$(BIN)/python -m lightloom.arrays.elements.crosses

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[$*]"
	touch $@ .venv/installed
