# Sourced by the other scripts.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/roxy
mkdir -p "$cache"

# Prints the cargo target folder for a PHP binary: bindings and ABI differ between versions.
target_dir() {
    echo "$cache/target-$("$1" -n -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION, PHP_ZTS ? "-zts" : "";')"
}

# conda_install FOLDER PACKAGE
conda_install() {
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2" >&2
}
