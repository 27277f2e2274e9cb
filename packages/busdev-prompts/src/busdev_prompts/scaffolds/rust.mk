CARGO ?= cargo

.PHONY: fmt clean

ifeq ($(wildcard Cargo.toml),)
build test lint fmt clean:
	@echo "$@: there is no Cargo.toml yet; start with: cargo init --vcs none --name {{BINARY}}"
	@test ! -d src
else
build:
	$(CARGO) build

test:
	$(CARGO) test $(ARGS)

lint:
	$(CARGO) fmt --check
	$(CARGO) clippy --all-targets $(ARGS) -- -D warnings

fmt:
	$(CARGO) fmt

clean:
	$(CARGO) clean
endif
