PYTHON ?= $(firstword $(wildcard .venv/bin/python) python3)
SOURCES := $(shell find . -name '*.py' -not -path '*/.*' -not -path './venv/*' -not -path './build/*')
TESTS := $(strip $(foreach file,$(SOURCES),$(if $(filter test_%.py %_test.py,$(notdir $(file))),$(file))))

export PYTHONPATH := $(CURDIR)/src:$(CURDIR)$(if $(PYTHONPATH),:$(PYTHONPATH))
export PYTHONDONTWRITEBYTECODE := 1

has = $(shell $(PYTHON) -c 'import $(1)' 2>/dev/null && echo yes)

build:
	@$(PYTHON) -c 'import sys; [compile(open(f, "rb").read(), f, "exec") for f in sys.argv[1:]]' $(SOURCES)

# unittest would skip plain test functions in silence, so those always need pytest.
test:
ifeq ($(TESTS),)
	@echo "test: there are no tests yet"; test -z "$(if $(ARGS),x)"
else ifneq ($(call has,pytest)$(shell grep -lE '^(async )?def test|^class Test[A-Za-z0-9_]*:' $(TESTS) /dev/null),)
	$(PYTHON) -m pytest $(ARGS)
else
	$(PYTHON) -m unittest $(ARGS) $(TESTS:./%=%)
endif

lint: build
	$(if $(call has,ruff),$(PYTHON) -m ruff check $(ARGS),@echo "lint: only syntax was checked; install ruff for more")
