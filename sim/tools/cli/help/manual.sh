#!/bin/bash
# Usage: manual.sh PMUSIM TEMPLATE
# Prints the man page. Its commands and options come from --help, so the two cannot drift apart.
set -euo pipefail

pmusim=$1
template=$2

help_of() {
    LC_ALL=C ARGP_HELP_FMT=rmargin=1000,no-dup-args-note "$pmusim" "$@" --help
}

subcommands_of() {
    help_of "$@" | sed -En 's/^  ([a-z]+)  +[A-Z].*/\1/p'
}

as_roff() {
    # shellcheck disable=SC2016 # the backquotes are the help text's
    sed -E 's/\\/\\e/g; s/-/\\-/g; s/`([^`]*)`/\\fB\1\\fR/g' | sed -E \
        -e '/^ *(\\-\?, \\-\\-help|\\-\\-usage) |^$/d' \
        -e 's/^Usage: (.*)/.SS "\1"/; t' \
        -e 's/^ +(\\-[^ ]*( \\-[^ ]*| [A-Z][^ ]*)?)  +(.*)/.TP\n.B \1\n\\\&\3/; t' \
        -e 's/^ ([A-Z].*:)$/.PP\n.I \1/; t' \
        -e 's/^ */\\\&/'
}

describe() {
    local commands command
    commands=$(subcommands_of "$@")
    [[ -n $commands ]] || help_of "$@" | as_roff
    for command in $commands; do
        describe "$@" "$command"
    done
}

version=$("$pmusim" --version)
sed "s/@VERSION@/$version/; /^@COMMANDS@$/,\$d" "$template"
describe
sed '1,/^@COMMANDS@$/d' "$template"
