CARGO ?= cargo

.PHONY: fmt clean

ifeq ($(wildcard Cargo.toml),)
build test lint fmt clean:
	@echo "$@: there is no Cargo.toml yet; start with: cargo init --vcs none --name {{BINARY}}"
	@test ! -d src
else
build:
	$(CARGO) build --workspace

test:
	$(CARGO) test --workspace $(ARGS)

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets $(ARGS) -- -D warnings

fmt:
	$(CARGO) fmt --all

clean:
	$(CARGO) clean
endif
