# Each target sets up what it needs in a virtual environment. Only Python 3.11+ and make are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

# Bytecode is made on first import, which is much quicker than compiling every package on install.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint coq mutants bench verdicts scoreboard docs pages

demo: $(VENV)/.sklearn
	@$(BIN)/refsvm demo

test: $(VENV)/.dev
	$(PYTEST) -m "not slow"

# The other tests: those that start other programs, and the long searches.
test-slow: $(VENV)/.dev
	$(PYTEST) -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# It needs Coq, and says how to install that.
coq: $(VENV)/.dev
	$(BIN)/refsvm prove --coq

mutants: $(VENV)/.dev
	$(BIN)/python tools/mutate.py

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/speed_tune.py

verdicts: $(VENV)/.scoreboard
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/verdicts.py --seed 1

scoreboard: $(VENV)/.scoreboard
	$(BIN)/python benchmarks/scoreboard.py

# The site ends up in site/. Its search needs a server: $(BIN)/python -m http.server -d site
docs: $(VENV)/.docs
	$(BIN)/mkdocs build --strict

pages: $(VENV)/.dev
	$(BIN)/python tools/make_pages.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# The stamp .NAME records that the extra NAME is installed.
$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --editable ".[$*]"
	@touch $@
