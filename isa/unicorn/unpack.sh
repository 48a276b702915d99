#!/bin/bash
# Usage: unpack.sh TARBALL SHA256 FOLDER CC
# Unpacks Unicorn's source into FOLDER, and has its own scripts write the configuration headers there.
set -euo pipefail

tarball=$1
sha256=$2
folder=$3
compiler=$4
targets=(ppc64-softmmu x86_64-softmmu)

[[ -f $folder/$sha256 ]] && exit
if [[ ! -f $tarball ]]; then
    echo "$tarball is missing: run ./build.sh, or give Unicorn's source with -Dunicorn_source=FILE" >&2
    exit 1
fi
if [[ $(sha256sum <"$tarball") != "$sha256 "* ]]; then
    echo "$tarball is not the release of Unicorn that pmusim needs, whose SHA-256 is $sha256" >&2
    exit 1
fi

rm -rf "$folder"
mkdir -p "$folder/config"
tar -xf "$tarball" -C "$folder" --strip-components=1 --no-same-owner --exclude=bindings --exclude=tests
cd "$folder/config"
sh ../qemu/configure --cc="$compiler" --target-list="${targets[*]}"
for name in config-host "${targets[@]/%//config-target}"; do
    sh ../qemu/scripts/create_config <"$name.mak" >"$name.h"
done
touch "../$sha256"
