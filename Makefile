# Every target does its own set-up. Tools and build caches live in ${XDG_CACHE_HOME:-~/.cache}/roxy.

# The PHP to build for and test with. Its php-config is found beside it, or named by PHP_CONFIG.
PHP ?= php
# Rows for `make bench`; all of them by default.
ROWS ?=

EXTENSION := target/roxy.so
TEST_EXTENSION := target/roxy-dev.so
MAGO := scripts/mago

.NOTPARALLEL:
.PHONY: build demo bench lint format test test-rust test-php test-php-8.5 test-clients test-conformance \
	build-dev build-tools server-tools test-tools

## Leaves the optimized extension at target/roxy.so.
build: build-tools
	@scripts/build $(PHP) release $(EXTENSION)

demo: build
	@$(PHP) -m | grep -qx pdo_sqlite || scripts/install-packages php-sqlite3
	@$(PHP) -d extension=$(abspath $(EXTENSION)) examples/demo.php $(abspath $(EXTENSION))

bench: build server-tools
	@scripts/install-packages wrk
	@rmcp=$$(scripts/build-rmcp) && ROXY_RMCP=$$rmcp ROXY_EXTENSION=$(abspath $(EXTENSION)) $(PHP) benches/run.php $(ROWS)

lint: build-tools
	cargo fmt --check
	cargo fmt --check --manifest-path benches/rmcp/Cargo.toml
	scripts/cargo $(PHP) clippy --locked --all-targets -- -D warnings
	$(MAGO) lint --minimum-fail-level note
	$(MAGO) format --check
	@scripts/install-packages php-psr-container php-psr-event-dispatcher php-psr-http-factory php-psr-log phpunit
	$(MAGO) --config mago.analyze.toml analyze --minimum-fail-level note

format:
	cargo fmt
	cargo fmt --manifest-path benches/rmcp/Cargo.toml
	$(MAGO) format

test: test-rust test-php test-php-8.5 test-clients test-conformance

test-rust: build-tools
	scripts/cargo $(PHP) test --locked

test-php: build-dev test-tools
	scripts/phpunit $(PHP) $(TEST_EXTENSION)

test-php-8.5: build-tools test-tools
	@scripts/test-php-8.5

test-clients: build-dev test-tools
	scripts/node-test $(PHP) $(TEST_EXTENSION) tests/clients/*.test.js

test-conformance: build-dev test-tools
	scripts/node-test $(PHP) $(TEST_EXTENSION) tests/conformance/*.test.js

build-dev: build-tools
	@scripts/build $(PHP) dev $(TEST_EXTENSION)

build-tools:
	@scripts/install-packages build-essential libclang-dev
	@command -v $(PHP) >/dev/null && command -v $${PHP_CONFIG:-php-config} >/dev/null \
		|| scripts/install-packages php-cli php-dev

server-tools:
	@scripts/install-packages nginx-light php-fpm

test-tools: server-tools
	@scripts/install-packages phpunit php-nyholm-psr7 php-psr-container php-psr-event-dispatcher php-psr-log \
		php-sqlite3 python3-jsonschema libapache2-mod-php
