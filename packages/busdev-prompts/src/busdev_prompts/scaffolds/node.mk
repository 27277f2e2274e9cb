SOURCES := $(shell find . -name node_modules -prune -o \( -name '*.js' -o -name '*.[cm]js' \) -not -path '*/.*' -print)

has_script = $(shell test -f package.json && node -p "require('./package.json').scripts?.$(1) ? 'yes' : ''" || test ! -f package.json || echo broken)

build:
	$(if $(call has_script,build),npm run build,@echo "build: package.json has no build script")

test:
	$(if $(call has_script,test),npm test -- $(ARGS),node --test $(ARGS))

lint:
	$(if $(call has_script,lint),npm run lint -- $(ARGS),@set -e; for file in $(SOURCES); do node --check "$$file"; done)
