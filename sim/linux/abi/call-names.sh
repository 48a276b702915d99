#!/bin/bash
# Prints a compiler's system call names as initialisers of an array indexed by number.
set -euo pipefail

echo '#include <asm/unistd.h>' | "$@" -E -dM - |
    sed -nE 's/^#define __NR_([a-z0-9_]+) ([0-9]+)$/[\2] = "\1",/p' | LC_ALL=C sort
