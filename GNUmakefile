# Every target does its own set-up. Tools and build caches live in ${XDG_CACHE_HOME:-~/.cache}/roxy.
# The name Makefile is left to ./configure, which writes one, and to `phpize --clean`, which deletes it.

# The PHP to build for and test with. Its php-config is found beside it, or named by PHP_CONFIG.
PHP ?= php
# Rows for `make bench`; all of them by default.
ROWS ?=

EXTENSION := target/roxy.so
TEST_EXTENSION := target/roxy-dev.so
MAGO := scripts/mago

.NOTPARALLEL:
.PHONY: all build install uninstall clean dist dist-sources dist-binaries demo bench bench-matrix lint format \
	test test-rust test-php test-php-8.5 test-php-both test-clients test-conformance test-frameworks test-recipes \
	test-packages test-install test-slow build-dev build-tools server-tools test-tools package-tools

ifneq ($(wildcard Makefile),)
# After ./configure, these do what they do for any PHP extension, as PIE and packagers expect.
all install clean:
	@$(MAKE) --no-print-directory -f Makefile $@
else
all: build

## Builds if need be, copies the extension into PHP's folder, and enables it. Honours DESTDIR.
install:
	@scripts/is-built $(PHP) $(EXTENSION) || $(MAKE) --no-print-directory build
	@PHP=$(PHP) packaging/install.sh $(EXTENSION)

clean:
	rm -rf target dist
endif

uninstall:
	@PHP=$(PHP) packaging/install.sh --remove

## Leaves the optimized extension at target/roxy.so.
build: build-tools
	@scripts/build $(PHP) release $(EXTENSION)

## Writes the packages to dist/.
dist: dist-sources dist-binaries

dist-sources:
	@scripts/install-packages git zip
	@packaging/pack-sources $(PHP) dist

dist-binaries: build
	@scripts/install-packages zip
	@packaging/pack-binaries $(PHP) $(EXTENSION) dist

demo: build
	@$(PHP) -m | grep -qx pdo_sqlite || scripts/install-packages php-sqlite3
	@$(PHP) -d extension=$(abspath $(EXTENSION)) examples/demo.php $(abspath $(EXTENSION))

# If PHP 8.5 cannot be had, only the Laravel rows fail.
bench: build server-tools
	@scripts/install-packages wrk redis-server
	@php85=$$(scripts/build-8.5 release target/roxy-8.5.so); rmcp=$$(scripts/build-rmcp) \
		&& ROXY_PHP_85=$$php85 ROXY_EXTENSION_85=$(abspath target/roxy-8.5.so) ROXY_RMCP=$$rmcp \
		ROXY_EXTENSION=$(abspath $(EXTENSION)) $(PHP) benches/run.php $(ROWS)

bench-matrix: build server-tools
	@ROXY_EXTENSION=$(abspath $(EXTENSION)) $(PHP) -d extension=$(abspath $(EXTENSION)) -d opcache.enable_cli=1 benches/matrix/run.php

lint: build-tools
	cargo fmt --check
	cargo fmt --check --manifest-path benches/rmcp/Cargo.toml
	scripts/cargo $(PHP) clippy --locked --all-targets -- -D warnings
	$(MAGO) lint --minimum-fail-level note
	$(MAGO) format --check
	@scripts/install-packages php-psr-container php-psr-event-dispatcher php-psr-http-factory php-psr-log phpunit
	scripts/analyze
	scripts/actionlint

format:
	cargo fmt
	cargo fmt --manifest-path benches/rmcp/Cargo.toml
	$(MAGO) format

test: test-rust test-php-both test-clients test-conformance test-frameworks test-recipes test-packages

test-rust: build-tools
	@scripts/install-packages redis-server
	scripts/cargo $(PHP) test --locked

test-php: build-dev test-tools
	scripts/phpunit $(PHP) $(TEST_EXTENSION)

test-php-8.5: build-tools test-tools
	scripts/with-8.5 scripts/phpunit

## The two above, side by side, since they mostly wait for servers.
test-php-both: build-dev test-tools
	scripts/with-8.5 true
	scripts/with-8.5 scripts/phpunit >target/phpunit-8.5.log 2>&1 & other=$$!; \
		scripts/phpunit $(PHP) $(TEST_EXTENSION); status=$$?; \
		wait $$other || status=1; cat target/phpunit-8.5.log; exit $$status

test-clients: build-dev test-tools
	@scripts/install-packages chromium
	scripts/node-test $(PHP) $(TEST_EXTENSION) tests/clients/*.test.js

test-conformance: build-dev test-tools
	scripts/node-test $(PHP) $(TEST_EXTENSION) tests/conformance/*.test.js

## Laravel 13 needs a newer PHP than Debian 12 has.
test-frameworks: build-tools test-tools
	scripts/with-8.5 scripts/phpunit tests/Glue
	scripts/with-8.5 scripts/node-test tests/frameworks/*.test.js

test-recipes: build-dev test-tools
	@scripts/install-packages mariadb-server-core php-mysql
	scripts/node-test $(PHP) $(TEST_EXTENSION) tests/recipes/*.test.js

test-packages: build-dev package-tools
	scripts/node-test $(PHP) $(TEST_EXTENSION) tests/install/packages.test.js

## Makes three optimized builds, which takes too long for `make test`.
test-install: dist package-tools
	scripts/node-test $(PHP) $(EXTENSION) --test-timeout 3600000 tests/install/*.test.js

## Fuzzing, a debug ZTS build of PHP, valgrind and soaks: about two hours. CHECKS picks some; see docs/development.md.
test-slow: build-dev test-tools
	scripts/test-slow $(PHP) $(TEST_EXTENSION) $(CHECKS)

build-dev: build-tools
	@scripts/build $(PHP) dev $(TEST_EXTENSION)

build-tools:
	@scripts/install-packages build-essential libclang-dev
	@command -v $(PHP) >/dev/null && command -v $${PHP_CONFIG:-php-config} >/dev/null \
		|| scripts/install-packages php-cli php-dev
	@scripts/check-build-tools $(PHP)

package-tools: server-tools
	@scripts/install-packages composer git unzip zip

server-tools:
	@scripts/install-packages nginx-light php-fpm

test-tools: server-tools
	@scripts/install-packages phpunit php-nyholm-psr7 php-psr-container php-psr-event-dispatcher php-psr-log \
		php-sqlite3 python3-jsonschema libapache2-mod-php redis-server redis-tools openssl faketime mariadb-server-core php-mysql
