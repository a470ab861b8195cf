PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
CLAUDE_CODE := 2.1.358
NODE := 22
pi := @earendil-works/pi-coding-agent@1.11.0
codex := @openai/codex@0.177.4
gemini := @google/gemini-cli@0.72.0
OTHER_AGENTS := $(foreach name,pi codex gemini,.tools/$(name)/node_modules/.bin/$(name))
CCMANAGER := 4.4.3
TIDE := 0.9.48
OLDEST_AND_NEWEST_PYTHON := 3.11 3.15
# 3.4 has faults of its own.
OLDEST_TO_NEWEST_TMUX := 3.2a 3.4 newest

# Where this is set, each of the tests' workers compiles every test again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench churn pictures test-long test-real test-installed test-lowest test-tmux test-whisper

demo: $(READY)
	$(BIN)/miadi-console demo

test: $(READY)
	$(BIN)/pytest -n auto --dist worksteal

test-long: $(READY)
	$(BIN)/pytest -n 2 -m long

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# On a wheel in a venv with nothing else, as pipx installs it.
bench: $(READY) .tools/ccmanager .tools/posting/bin/posting .tools/tide/bin/tide
	$(PYTHON) -m venv --without-pip .tools/bench
	$(BIN)/pip --python .tools/bench/bin/python install --quiet --constraint constraints.txt .
	.tools/bench/bin/python -m benchmarks $(BENCH)

churn: $(READY)
	$(BIN)/python -m benchmarks.churn

pictures: $(BIN)/playwright
	unshare --net --map-root-user sh -c 'ip link set lo up && exec $(BIN)/python -m scripts.manual_pictures'

# In a network namespace with loopback alone, so an agent can reach nothing but its stand-in model.
test-real: $(BIN)/playwright .tools/tide/bin/tide .tools/claude/node_modules/.bin/claude .tools/node/bin/node $(OTHER_AGENTS)
	unshare --net --map-root-user sh -c 'ip link set lo up && exec $(BIN)/pytest -m real tests/real'

test-installed: $(READY)
	scripts/try-installs

test-lowest: $(READY)
	scripts/try-lowest $(OLDEST_AND_NEWEST_PYTHON)

test-tmux: $(READY)
	scripts/try-tmux $(OLDEST_TO_NEWEST_TMUX)

test-whisper: .tools/whisper-tiny/model.bin
	.tools/whisper/bin/pytest -m whisper tests/real/test_whisper.py

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(BIN)/playwright: | $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[real]'

.tools/tide/bin/tide:
	$(PYTHON) -m venv .tools/tide
	.tools/tide/bin/pip install --quiet ironsilk==$(TIDE)

.tools/posting/bin/posting:
	$(PYTHON) -m venv .tools/posting
	.tools/posting/bin/pip install --quiet posting

# Its maker builds this one for Linux on x64. Elsewhere the comparison is left out.
.tools/ccmanager:
	-npm install --no-audit --no-fund --ignore-scripts --prefix $@ @kodaikabasawa/ccmanager-linux-x64@$(CCMANAGER)

.tools/claude/node_modules/.bin/claude:
	npm install --no-audit --no-fund --prefix .tools/claude @anthropic-ai/claude-code@$(CLAUDE_CODE)

$(OTHER_AGENTS):
	npm install --no-audit --no-fund --ignore-scripts --loglevel error --prefix .tools/$(@F) $($(@F))

# Pi needs 22.19 or later: the machine's own if it will do, else conda-forge's.
.tools/node/bin/node:
	if node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(+(a * 100 + b < 2219))'; \
	then mkdir -p $(@D) && ln -s "$$(command -v node)" $@; \
	else micromamba create --quiet --yes --prefix "$(CURDIR)/.tools/node" -c conda-forge nodejs=$(NODE); fi

# torch and transformers serve only to convert the model.
.tools/whisper-tiny/model.bin:
	$(PYTHON) -m venv .tools/whisper
	.tools/whisper/bin/pip install --quiet torch==2.13.0 transformers pytest pytest-timeout --editable '.[whisper]'
	.tools/whisper/bin/ct2-transformers-converter --model openai/whisper-tiny --output_dir .tools/whisper-tiny \
		--force --copy_files tokenizer.json preprocessor_config.json
