PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements.lock --editable
FRESH := service/ballast/kernels/__pycache__/fresh

.PHONY: demo test test-slow lint kernels faults bench lock

demo: .venv/.runtime $(FRESH)
	$(BIN)/ballast demo

test: .venv/.dev
	$(MAKE) --jobs 2 lint kernels
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "not slow"

test-slow: kernels
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Once, or every process that the first tests start would compile them for itself.
kernels: .venv/.dev $(FRESH)
	$(BIN)/python -m compileall -q service
	$(BIN)/python -c "from ballast.training.warm_up import warm_up; warm_up()"

faults: .venv/.dev
	$(BIN)/python -m benchmarks.faults
	$(BIN)/python -m benchmarks.load
	$(BIN)/python -m benchmarks.scale_out

bench: .venv/.dev .venv/.bench .venv-mlserver/bin/mlserver .venv-bentoml/bin/bentoml
	for name in wide targets scaling start one_row batch_scoring batches upload reasons; do \
		$(BIN)/python -m benchmarks.$$name || exit; \
	done

lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

# numba notices a change in a cached kernel's own file, but not in the helpers that it calls.
$(FRESH): $(wildcard service/ballast/kernels/*.py)
	rm -rf $(@D) && mkdir $(@D) && touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@

# MLServer needs an older FastAPI, so it has an environment of its own. Python 3.11's own pip cannot resolve it.
.venv-mlserver/bin/mlserver:
	$(PYTHON) -m venv --upgrade-deps .venv-mlserver
	.venv-mlserver/bin/pip install --quiet mlserver==1.7.1 mlserver-sklearn==1.7.1 $$(grep '^scikit-learn=' requirements.lock)

# So have BentoML, for benchmarks.one_row, and AutoGluon, for benchmarks.auto.
.venv-bentoml/bin/bentoml:
	$(PYTHON) -m venv .venv-bentoml
	.venv-bentoml/bin/pip install --quiet bentoml==1.4.40 $$(grep '^scikit-learn=' requirements.lock)

.venv-autogluon/bin/python:
	$(PYTHON) -m venv .venv-autogluon
	.venv-autogluon/bin/pip install --quiet 'autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3'

# And the Open Inference Protocol's clients, for benchmarks.protocol.
.venv-clients/bin/python:
	$(PYTHON) -m venv .venv-clients
	.venv-clients/bin/pip install --quiet 'tritonclient[http]==2.76.0' kserve==0.21.0
