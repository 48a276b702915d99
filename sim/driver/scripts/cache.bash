# What the scripts that use the cache share. Sourced with `scripts` set.
# shellcheck disable=SC2034,SC2154
cache=$(realpath -m -- "${XDG_CACHE_HOME:-${HOME:?set XDG_CACHE_HOME or HOME}/.cache}/pmusim")
mkdir -p -- "$cache"

digest() {
    sha256sum | cut -c 1-32
}

# The sums of all files at or below the named paths, relative to the first argument.
sum_files() (
    cd -- "$1" || exit
    shift
    { find -L "$@" -type f -print0 2>/dev/null || true; } | sort -z | xargs -0 -r sha256sum
)

# Another run that wants the same thing waits here, and then finds it made.
lock() {
    exec 9>"$1.lock"
    flock 9
}

# Usage: seal FOLDER PATH...
# A full disk or a power cut can damage what the cache holds, so each folder has the sums of its own files.
seal() {
    sum_files "$@" | digest >"$1/seal"
}

is_whole() {
    [[ -f $1/seal ]] && sum_files "$@" | digest | cmp -s - "$1/seal"
}

tree_parts=(Makefile arch include tools)

# Usage: unpack TARBALL [EXTRA_PATH...]
# Sets `unpacked` to the folder, and `fresh` if it had to be made. A tarball is known by its inode and times, as
# reading all of it would take longer than most runs.
unpack() {
    unpacked=$cache/tree-$({ stat -c '%d %i %s %y %z' -- "$1" && echo "${@:2}" && cat "$scripts/extract-tree.sh"; } | digest)
    lock "$unpacked"
    if [[ ! -f $unpacked/seal ]]; then
        bash "$scripts/extract-tree.sh" "$1" "$unpacked" "${@:2}"
        seal "$unpacked" "${tree_parts[@]}"
        fresh=1
    fi
}
