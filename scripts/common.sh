# Sourced by the other scripts.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/roxy
mkdir -p "$cache"

fail() {
    echo "roxy: $*" >&2
    exit 1
}

# Prints the real program behind a PHP command, which may be a link or a version manager's shim.
php_binary() {
    realpath "$("$1" -n -r 'echo PHP_BINARY;')"
}

# Prints the php-config of a PHP binary: php8.2 goes with php-config8.2, and php with php-config.
php_config() {
    local found
    found=$(command -v "${PHP_CONFIG:-${1%/*}/php-config${1##*/php}}") && realpath "$found"
}

# Prints roxy's version.
version() {
    sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' "$root/Cargo.toml"
}

# Prints the cargo target folder for a PHP binary: bindings and ABI differ between versions.
target_dir() {
    echo "$cache/target-$("$1" -n -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION, PHP_ZTS ? "-zts" : "";')"
}

# conda_install FOLDER PACKAGE...
conda_install() {
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# Ends a check that needs a program from conda-forge, if that cannot be installed. In CI this is a failure.
skip_without_micromamba() {
    command -v micromamba >/dev/null && return
    echo "SKIPPED: this needs $1, which is installed with micromamba." >&2
    [[ -z ${ROXY_REQUIRE_ALL:-} ]]
    exit
}
