.DEFAULT_GOAL := check
.PHONY: build test lint e2e check

e2e: build
	@set -e; for script in $(wildcard tests/e2e*.sh); do echo "bash $$script"; bash "$$script"; done

check: lint test e2e
