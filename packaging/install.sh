#!/bin/sh
# Installs roxy into a PHP and enables it, or removes it.
#
# Usage: [PHP=php] [DESTDIR=folder] install.sh [EXTENSION | --remove]
#
# It also ships beside the prebuilt roxy.so, so it needs nothing but sh and PHP.
set -eu

php=${PHP:-php}
destdir=${DESTDIR:-}
enabling_line='^extension *= *"?roxy(\.so)?"? *$'

fail() {
    echo "roxy: $*" >&2
    exit 1
}

# Prints a PHP expression, without the warnings that a broken configuration gives at start-up.
ask() {
    "$php" -d display_errors=0 -d display_startup_errors=0 -d error_log=/dev/null -r "echo $1;" 2>/dev/null
}

# change PATH COMMAND...: runs the command, with sudo if this user may not change the path.
change() {
    existing=$1
    shift
    while [ ! -e "$existing" ]; do existing=$(dirname "$existing"); done
    if [ -w "$existing" ]; then "$@"; else sudo "$@"; fi
}

is_enabled() {
    [ -z "$destdir" ] && [ "$(ask 'extension_loaded("roxy")')" = 1 ]
}

command -v "$php" >/dev/null || fail "there is no '$php'. Name yours with PHP=/path/to/php."
php_version=$(ask 'PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION')
extension_dir=$(ask 'ini_get("extension_dir")')
case $extension_dir in
    /*) extension_dir=$destdir$extension_dir ;;
    *) fail "PHP's extension_dir is '$extension_dir'. Make it an absolute path." ;;
esac

scan_dir=$(ask 'current(array_filter(explode(":", getenv()["PHP_INI_SCAN_DIR"] ?? PHP_CONFIG_FILE_SCAN_DIR)))')
case $scan_dir in
    # Debian keeps a folder for each SAPI, and links all of them to one file.
    "/etc/php/$php_version/cli/conf.d") layout=debian ini=/etc/php/$php_version/mods-available/roxy.ini ;;
    '') layout=shared ini=$(ask 'php_ini_loaded_file() ?: PHP_CONFIG_FILE_PATH . "/php.ini"') ;;
    *) layout=folder ini=$scan_dir/roxy.ini ;;
esac
ini=$destdir$ini

is_live_debian() {
    [ $layout = debian ] && [ -z "$destdir" ]
}

install_extension() {
    [ -f "$1" ] || fail "there is no $1."
    source=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
    report=$("$php" -n -d "extension='$source'" --ri roxy 2>&1) || fail "$php cannot load $1: $report"

    change "$extension_dir" mkdir -p "$extension_dir"
    # Renaming leaves the old file whole for the processes that have it loaded.
    change "$extension_dir" install -m 644 "$source" "$extension_dir/roxy.so.new"
    change "$extension_dir" mv -f "$extension_dir/roxy.so.new" "$extension_dir/roxy.so"
    echo "Installed $extension_dir/roxy.so"

    if ! is_enabled; then
        if ! grep -qsE "$enabling_line" "$ini"; then
            change "$ini" mkdir -p "$(dirname "$ini")"
            # The file's last line may be unfinished.
            { [ ! -s "$ini" ] || echo; echo extension=roxy.so; } | change "$ini" tee -a "$ini" >/dev/null
        fi
        if is_live_debian; then
            change /etc/php /usr/sbin/phpenmod -v "$php_version" roxy
        fi
        [ -n "$destdir" ] || is_enabled || fail "$php does not load roxy, although $ini names it."
        echo "Enabled it in $ini"
    fi
    [ -n "$destdir" ] || echo "Restart PHP-FPM or Apache, if you use one."
}

remove_extension() {
    if [ -f "$ini" ] && [ $layout = shared ]; then
        others=$(grep -vE "$enabling_line" "$ini" || true)
        printf '%s\n' "$others" | change "$ini" tee "$ini" >/dev/null
    elif [ -f "$ini" ]; then
        if is_live_debian; then
            change /etc/php /usr/sbin/phpdismod -v "$php_version" roxy
            # Debian would remember roxy as disabled, and keep a later .deb from enabling it.
            change /var/lib/php rm -f "/var/lib/php/modules/$php_version"/*/disabled_by_admin/roxy
        fi
        change "$(dirname "$ini")" rm "$ini"
    fi
    change "$extension_dir" rm -f "$extension_dir/roxy.so"
    echo "Removed roxy from PHP $php_version."
}

# Whatever the user's umask, the web server's PHP must be able to read the files.
umask 022
case ${1:-} in
    --remove) remove_extension ;;
    *) install_extension "${1:-$(dirname "$0")/roxy.so}" ;;
esac
