GO ?= go
SOURCES := $(shell find . -name '*.go' -not -path './vendor/*' -not -path '*/testdata/*' -not -path '*/.*')

.PHONY: fmt clean

ifeq ($(SOURCES),)
build test lint fmt:
	@echo "$@: there is no Go code yet"
else
build: go.mod
	$(GO) build -o /dev/null ./...
	@if grep -q '^package main' $(SOURCES); then $(GO) build -o bin/ ./...; fi

test: go.mod
	$(GO) test ./... $(ARGS)

lint: go.mod
	$(GO) vet $(ARGS) ./...
	@unformatted=$$(gofmt -l $(SOURCES)) && test -z "$$unformatted" || { echo "run make fmt: $$unformatted"; exit 1; }

fmt:
	gofmt -w $(SOURCES)

go.mod:
	$(GO) mod init {{BINARY}}
endif

clean:
	rm -rf bin
