dnl The phpize route. There is no C to compile: the fragment runs the same build as `make build`.

PHP_ARG_ENABLE([roxy],
  [whether to enable roxy],
  [AS_HELP_STRING([--enable-roxy], [Enable roxy, the MCP server extension])],
  [yes])

PHP_CONFIG=$PHP_CONFIG "$abs_srcdir/scripts/check-build-tools" "$PHP_EXECUTABLE" ||
  AC_MSG_ERROR([roxy cannot be built, for the reason above])

PHP_MODULES='$(phplibdir)/roxy.so'
PHP_SUBST([PHP_CONFIG])
PHP_ADD_MAKEFILE_FRAGMENT([$abs_srcdir/packaging/Makefile.frag], [$abs_srcdir], [.])
