PYTHON ?= python3
BIN := .venv/bin
# The tests start many processes, and each would compile Fordo again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test chaos lint train train-generic train-flat bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --compile-bytecode --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/fordo demo

# Two processes, each with a broker of its own. A file stays in one, since its tests share a worker.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --durations 10

chaos: install
	$(BIN)/python -m tests.chaos --seeds 1 2 --messages 45000
	$(BIN)/python -m tests.chaos --seeds 3 --messages 15000 --backend reader
	$(BIN)/python -m tests.chaos --conversations --seeds 4 --messages 200000 --faults 100

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/fordo bench

train: install
	$(BIN)/fordo train --task order data/orders --from-scratch -o pipeline/readers/order --overwrite
	$(BIN)/fordo train data/conversations --from-scratch -o pipeline/readers/turn --overwrite

# These examples are harder than most real messages, so the precision that is asked for on them is modest.
train-generic train-flat: install
	$(BIN)/fordo train --task complaint data/complaint --precision 0.91 -o pipeline/readers/complaint --overwrite
	$(BIN)/fordo train --task ticket data/ticket --precision 0.9 --steps 300 -o pipeline/readers/ticket --overwrite
	$(BIN)/fordo train --task review data/review --precision 0.85 --steps 750 -o pipeline/readers/review --overwrite
