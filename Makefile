PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: fuzz test slow-test lint prove setup benchmark clean
.NOTPARALLEL:

fuzz: $(INSTALLED)
	$(BIN)/revizor setup --without-boogie --without-afl
	$(BIN)/revizor fuzz --contract ct-seq --expect violation

test: fuzz setup lint
	sh ci/install-test-tools
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

slow-test: setup
	sh ci/install-test-tools
	$(BIN)/pytest -n auto --dist worksteal -m slow

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python ci/lint_native.py

prove: setup
	$(BIN)/python ci/prove.py

setup: $(INSTALLED)
	$(BIN)/revizor setup

benchmark: setup
	$(BIN)/revizor setup --design cva6 --design rocket --design cv32e40p --design cv32e40s --design cva5 --design blackparrot --design coreblocks --design coreblocks-full
	$(BIN)/python benchmarks/throughput.py
	$(BIN)/python benchmarks/first_finding.py
	$(BIN)/python benchmarks/causes.py
	$(BIN)/python benchmarks/signatures.py
	$(BIN)/python benchmarks/accepted.py
	$(BIN)/python benchmarks/check.py
	$(BIN)/python benchmarks/sct.py
	$(BIN)/python benchmarks/libraries.py
	$(BIN)/python benchmarks/minimise.py
	$(BIN)/python benchmarks/cassandra.py
	$(BIN)/python benchmarks/wide.py
	$(BIN)/python benchmarks/area.py
	$(BIN)/python benchmarks/libra.py
	$(BIN)/python benchmarks/sempe.py
	$(BIN)/python benchmarks/serberus.py
	$(BIN)/python benchmarks/model.py
	$(BIN)/python benchmarks/netlist.py
	$(BIN)/python benchmarks/mutants.py
	$(BIN)/python benchmarks/mechanical.py
	$(BIN)/python benchmarks/memory.py
	$(BIN)/python benchmarks/infer.py
	$(BIN)/python benchmarks/large_cores.py
	$(BIN)/python benchmarks/privilege.py
	$(BIN)/python benchmarks/rediscovery.py
	$(BIN)/python benchmarks/hunt.py

$(INSTALLED): pyproject.toml CMakeLists.txt $(wildcard */*/native/* */*/*/native/*)
	test -x $(BIN)/pip || sh ci/make-venv $(PYTHON) .venv
	@echo "Installing revizor-rtl and its Python dependencies into .venv"
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(BIN)/python -m compileall -q contracts defences fuzzer hardening models oracles src
	touch $@

clean:
	rm -rf .venv build dist
