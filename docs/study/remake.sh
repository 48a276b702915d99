#!/bin/bash
# Usage: docs/study/remake.sh
# Runs the commands of docs/study.md, and remakes its plots and its tables from what they give.
# It needs jq. BUILD names the build folder.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
page=$here/../study.md
BUILD=$(realpath "${BUILD:-$here/../../build}")
export BUILD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir docs
ln -s "$here" docs/study
# Through a link the programs would have other names, and so run other instructions.
mkdir -p build/traces
cp -r "$BUILD/traces/workloads" build/traces
ln -s "$BUILD/pmusim" build

# The page's commands are its indented lines.
sed -n 's/^    //p' "$page" | grep -v '\.sh$' | bash -e

# A plot study/SWEEP-NAME.svg is SWEEP/plots/NAME-1.svg.
grep -o '(study/[^)]*\.svg' "$page" | while IFS=/-. read -r _ sweep name _; do
    cp "$sweep/plots/$name-1.svg" "$here/$sweep-$name.svg"
done

# table SWEEP COLUMN...: the rows of the reported address. None of these cells holds a comma.
table() {
    tr -d '"' <"$1/results.csv" | awk -F, -v names="${*:2}" '
        NR == 1 {
            count = split(names, name, " ")
            for (i = 1; i <= NF; i++) place[$i] = i
            for (i = 1; i <= count; i++) printf "| `%s` ", name[i]
            print "|"
            for (i = 1; i <= count; i++) printf name[i] ~ /^(cpu|event|label)$/ ? "|---" : "|--:"
            print "|"
        }
        $place["source"] == "reported" {
            for (i = 1; i <= count; i++) {
                value = $place[name[i]]
                if (name[i] ~ /exact|error|wrong/) printf "| %.0f%% ", 100 * value
                else printf name[i] ~ /skew/ ? "| %.1f " : "| %s ", value
            }
            print "|"
        }'
}

# fill NAME: puts its input in place of the table after the page's line <!-- NAME -->.
fill() {
    cat >rows
    awk -v mark="<!-- $1 -->" '
        replacing && /^\|/ { next }
        { replacing = $0 == mark; print }
        replacing { while ((getline row <"rows") > 0) print row }' "$page" >filled
    cp filled "$page"
}

table generation cpu samples exact mean_abs_skew function_error perfect_function_error | fill generation
table skid event samples exact mean_abs_skew function_error perfect_function_error | fill skid
table marked event samples exact mean_abs_skew instruction_error perfect_instruction_error | fill marked

# The profile error by instruction of each source on each program, and the mean.
jq -rs --arg labels "$(sed 1d "$here/programs.csv" | cut -d, -f1 | xargs)" '
    def row: "| " + join(" | ") + " |";
    def percent: (. * 1000 | round) as $tenths | "\($tenths / 10 | floor).\($tenths % 10)%";
    def figures(name; errors; paper): [name] + (errors + [errors | add / length] | map(percent)) + [paper] | row;
    {tip: "1.6%", "next-commit": "9%", dispatch: "53%", "last-commit": "55%", siar: "", nip: "62%"} as $paper
    | (["Sampler"] + ($labels | split(" ")) + ["Mean", "Paper"] | row),
      ("|---|" + "--:|" * (length + 2)),
      figures("perfect"; map(.sources.tip.perfect_profile_error.instruction); ""),
      (. as $points | $paper | keys | map({name: ., errors: [. as $name | $points[].sources[$name].profile_error.instruction]})
       | sort_by(.errors | add)[] | figures("`\(.name)`"; .errors; $paper[.name]))
' samplers/points/?.json | fill samplers

jq -r '
    def tenths: . * 10 | round / 10;
    def row(name; scale): "| \(name) | \(.value * scale | tenths) | \(.low * scale | tenths) | \(.high * scale | tenths) | "
        + (if .beyond_noise then "`\(.parameter)`" else "Nothing beyond noise" end) + " |";
    "| Figure | Here | Least | Most | Moved most by |", "|---|--:|--:|--:|---|",
    (.sensitivity.sources
     | (.reported.mean_skew | row("Mean skew of the reported address, in instructions"; 1)),
       (.siar.mean_skew | row("Mean skew of SIAR"; 1)),
       (.reported.instruction_error | row("Profile error of the reported address, in %"; 100)),
       (."next-commit".instruction_error_gain | row("Points that `next-commit` would gain"; 100))),
    "| Distance of the exact profile from an undisturbed one, in % | \(.observer_effect.distance.instruction * 100 | tenths) | | | |"
' sure.json | fill sure
