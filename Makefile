PYTHON ?= python3
# Test files run side by side, one thread each.
PYTEST = OMP_NUM_THREADS=1 $(1)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test lint test-extras test-installs test-peers

demo: .venv/.demo
	.venv/bin/spokenbias demo

test: lint
	$(call PYTEST,.venv)

lint: .venv/.test
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# Coqui and some model families need torchaudio or torchvision, and so another build of torch.
# Only their files are collected: the others import packages that this environment lacks.
test-extras: .venv-extras/.test
	.venv-extras/bin/pytest -m torch_extras $$(grep -rl --include='test_*.py' mark.torch_extras tests)

# The README's install commands, in new environments outside the checkout.
test-installs: .venv/.test
	.venv/bin/python -m tests.installs

# Real servers, each in an environment of its own. docs/architecture.md says how to install and name them.
test-peers: .venv/.test
	.venv/bin/pytest -m peers -rs tests/peers

.venv/bin/python .venv-extras/bin/python:
	$(PYTHON) -m venv $(@:/bin/python=)

.venv/.demo .venv/.test: pyproject.toml constraints.txt | .venv/bin/python
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[$(@:.venv/.%=%)]"
	touch $@

.venv-extras/.test: pyproject.toml constraints-extras.txt | .venv-extras/bin/python
	.venv-extras/bin/python -m pip install --quiet --constraint constraints-extras.txt --editable ".[test-extras]"
	touch $@
