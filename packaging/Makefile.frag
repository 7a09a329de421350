INSTALL_ROOT ?= $(DESTDIR)

$(phplibdir)/roxy.so: always
	@$(srcdir)/scripts/is-built $(PHP_EXECUTABLE) $@ \
		|| PHP_CONFIG=$(PHP_CONFIG) $(srcdir)/scripts/build $(PHP_EXECUTABLE) release $@

install: install-modules
	@echo "To enable it, add extension=roxy.so to PHP's configuration."

.PHONY: always
