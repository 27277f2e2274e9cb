# Put the project's own commands in build, test and lint. Pass $(ARGS) on, so that one test can be run alone.
TESTS := $(wildcard tests/test_*.sh)

build:
	@echo "build: there is nothing to build yet"

test:
ifeq ($(TESTS),)
	@echo "test: there are no tests/test_*.sh yet"; test -z "$(if $(ARGS),x)"
else
	@set -e; for script in $(TESTS); do echo "bash $$script"; bash "$$script" $(ARGS); done
endif

lint:
	@find . -name '*.sh' -not -path './.git/*' -exec sh -c 'for script do bash -n "$$script" || exit; done' sh {} +
