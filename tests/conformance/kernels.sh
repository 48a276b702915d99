#!/bin/bash
# Usage: kernels.sh FOLDER [VERSION...]
# Fetches Debian's Linux sources, unpacks the PMU drivers of each into FOLDER/VERSION, and checks them with the
# pmusim on PATH. VERSION is as 6.18; the default is the newest that the mirror serves, and "all" is every one.
# With FETCH_ONLY=1 nothing is checked. apt works in a private state folder, so the machine is unchanged.
set -euo pipefail

suites=(oldstable oldstable-backports stable stable-backports testing unstable)
extract=$(realpath -- "$(dirname -- "$0")/../../sim/driver/scripts/extract-tree.sh")
mkdir -p -- "${1:?give the folder to unpack into}"
folder=$(realpath -- "$1")
shift

work=$folder/apt
apt_options=(-qq -o "Dir::State=$work" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work/cache"
    -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/none"
    -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")

find_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' 'Identifier: Packages' |
        awk -v release="$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" \
            '$2 == release && !found++ { print $1 }'
}

read_indexes() {
    local mirror suite
    mirror=$(find_mirror)
    mkdir -p "$work"/{lists/partial,cache,none}
    touch "$work/status"
    for suite in "${suites[@]}"; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror:?apt has no Debian mirror} $suite main"
    done >"$work/sources.list"
    apt-get "${apt_options[@]}" update || echo "going on with the suites that could be read" >&2
}

served_versions() {
    apt-cache "${apt_options[@]}" pkgnames linux-source- | sed -n 's/^linux-source-\([0-9]*\.[0-9]*\)$/\1/p' | sort -V
}

fetch() {
    [[ ! -d $folder/$1 ]] || return 0
    (cd "$work" && apt-get "${apt_options[@]}" download "linux-source-$1")
    dpkg-deb --fsys-tarfile "$work/linux-source-$1"_*.deb |
        tar --extract --to-stdout "./usr/src/linux-source-$1.tar.xz" >"$work/linux.tar.xz"
    bash "$extract" "$work/linux.tar.xz" "$folder/$1"
    rm -- "$work/linux-source-$1"_*.deb "$work/linux.tar.xz"
}

read_indexes
echo "the mirror serves: $(served_versions | xargs)"
case ${1:-} in
'') mapfile -t versions < <(served_versions | tail -n 1) ;;
all) mapfile -t versions < <(served_versions) ;;
*) versions=("$@") ;;
esac

status=0
for version in "${versions[@]:?the mirror serves no Linux source}"; do
    fetch "$version"
    [[ ${FETCH_ONLY:-} ]] || pmusim check --kernel "$folder/$version" || status=1
done
exit $status
