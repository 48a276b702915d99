#!/bin/bash
# Usage: patched-tree.sh TREE_OR_TARBALL [PATCH...]
# Prints a folder that holds the tree, and then, given patches, one in the cache that holds it with them applied.
# That one has copies of the files that they name, and links to all else.
set -euo pipefail
shopt -s nullglob dotglob
export LC_ALL=C
unset CDPATH POSIXLY_CORRECT

source=$(realpath -- "$1")
shift
scripts=$(realpath -- "$(dirname -- "$0")")
# shellcheck source=sim/driver/scripts/cache.bash
. "$scripts/cache.bash"
scratch=$(mktemp -d -- "$cache/patching.XXXXXX")
trap 'rm -rf -- "$scratch"' EXIT

refuse() {
    echo "$*" >&2
    exit 1
}

# A patch may be a pipe, which can be read once. A mail program may have added carriage returns.
names=("$@")
for number in "${!names[@]}"; do
    sed -e '1s/^\xef\xbb\xbf//' -e 's/\r$//' -- "${names[number]}" >"$scratch/$number.patch"
    if grep -q -i -E '^Content-Transfer-Encoding: *(base64|quoted-printable)' "$scratch/$number.patch"; then
        refuse "${names[number]} is an encoded mail; decode it first, as \`git am\` and \`git format-patch\` would"
    fi
    grep -q -E '^(@@ -[0-9]|rename from )' "$scratch/$number.patch" || refuse "${names[number]} holds no unified diff"
done

mapfile -t files < <(cat /dev/null "$scratch"/*.patch | awk '
    /^\+\+\+ / && previous ~ /^--- / {
        split(previous, old, /[ \t]+/)
        if (old[2] != "/dev/null" && sub(/^[^\/]*\//, "", old[2])) print old[2]
        if ($2 != "/dev/null" && sub(/^[^\/]*\//, "", $2)) print $2
    }
    /^diff --git / && sub(/^[^\/]*\//, "", $3) && sub(/^[^\/]*\//, "", $4) { print $3 "\n" $4 }
    { previous = $0 }' | sort -u)
for file in "${files[@]}"; do
    [[ /$file/ != */../* && $file != /* ]] || refuse "a patch names $file, which is outside the tree"
done

tree=$source
if [[ ! -d $source ]]; then
    unpack "$source"
    missing=()
    for file in "${files[@]}"; do
        [[ -e $unpacked/$file ]] || missing+=("$file")
    done
    ((${#missing[@]} == 0)) || unpack "$source" "${missing[@]}"
    tree=$unpacked
fi
[[ -f $tree/Makefile && -d $tree/arch ]] || refuse "it is not the top of a Linux source tree"
echo "$tree"
((${#names[@]})) || exit 0

# The links come last, so that `patch` has no way to reach the user's tree.
copy=$scratch/tree
mkdir "$copy"
for file in "${files[@]}"; do
    [[ ! -f $tree/$file ]] || install -D -m 644 -- "$tree/$file" "$copy/$file"
done
for number in "${!names[@]}"; do
    patch --directory "$copy" --strip 1 --forward --batch --fuzz 0 --get 0 --no-backup-if-mismatch \
        --reject-file - <"$scratch/$number.patch" >"$scratch/log" 2>&1 ||
        refuse "${names[number]} does not apply:"$'\n'"$(head -n 20 "$scratch/log")"
done
[[ -z $(find "$copy" -type l) ]] || refuse "a patch makes a symbolic link, which is not supported"

deleted=()
for file in "${files[@]}"; do
    [[ -e $copy/$file ]] || deleted+=("$file")
    mkdir -p -- "$(dirname -- "$copy/$file")"
done
mapfile -d '' -t folders < <(find "$copy" -type d -printf '%P\0')
for folder in "${folders[@]}"; do
    others=()
    for entry in "$tree/$folder"/*; do
        [[ -e $copy/$folder/${entry##*/} ]] || others+=("$entry")
    done
    ((${#others[@]} == 0)) || ln -s -t "$copy/$folder" -- "${others[@]}"
done
(cd "$copy" && rm -f -- "${deleted[@]}")

describe() (
    cd -- "$1"
    { find . -type l -printf '%p %l\n' && find . -type f -exec sha256sum {} +; } | sort | digest
)
patched=$cache/patched-$(describe "$copy")
lock "$patched"
if [[ ! -d $patched || $(describe "$patched") != "${patched##*-}" ]]; then
    rm -rf -- "$patched"
    mv -T -- "$copy" "$patched"
fi
echo "$patched"
