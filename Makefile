PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: book serve test lab refresh bench peers

book: $(READY)
	$(BIN)/jupyter-book build . --all -W --keep-going

# The book also works from its files, with no server. Run `make book` first.
serve: $(READY)
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory _build/html 8000

test: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(MAKE) book
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadscope tests --nbval book

lab: $(READY)
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/book/index.ipynb

# NOTEBOOKS="book/1-ridge/errors.ipynb ..." reruns only those.
refresh: $(READY)
	$(BIN)/python tools/refresh.py $(NOTEBOOKS)

# TOPICS="ridge density" prints only those tables.
bench: $(READY)
	$(BIN)/pip install --quiet --constraint requirements.txt freealg==0.12.2 fastridge==1.2.0 himalaya==0.4.11
	$(BIN)/python -m tests.benchmarks $(TOPICS)

# What the tests on PyTorch and on a dask cluster need. PEER_OPTIONS goes to pip.
peers: $(READY)
	$(BIN)/pip install --quiet --constraint requirements.txt $(PEER_OPTIONS) torch==2.13.0 "dask[distributed]"

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
