PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PACKAGES := records simulator methods scenarios benchmarks live cli

.PHONY: run live test lint gate results

run: $(INSTALLED)
	$(BIN)/millbench run

live: $(INSTALLED)
	$(BIN)/millbench live --open

# Tests start hundreds of processes, and each would compile the sources again where Python writes no bytecode.
# With a pool of threads in each, the two workers would only hold one another up.
test: $(INSTALLED)
	$(BIN)/python -m compileall -q api $(PACKAGES)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2

# mypy infers some types in hash order; a fixed seed gives one commit the same verdict everywhere.
lint: $(INSTALLED) build/typing/millbench
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONHASHSEED=0 $(BIN)/mypy -p millbench
	PYTHONPATH=build/typing $(BIN)/lint-imports

# Fails if any method is clearly worse on quick than in results/, or if results/ is from another simulator or suite.
gate: $(INSTALLED)
	$(BIN)/millbench run --out build/quick
	$(BIN)/millbench compare results/quick build/quick --out build/quick

results: $(INSTALLED)
	$(BIN)/millbench run quick --out results/quick
	$(BIN)/millbench run standard --out results/standard

$(INSTALLED): pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[bench,dask,dev]"
	touch $@

# mypy and import-linter need a real folder named millbench.
build/typing/millbench:
	mkdir -p $@
	ln -s ../../../api/__init__.py $@
	for package in $(PACKAGES); do ln -s ../../../$$package $@/$$package; done
