# Sourced with `kind` and `rules` set. Reads the build rules of each PMU, which add to these if the PMU belongs in
# that module.
# shellcheck disable=SC2034,SC2154
shims=()         # their folders under shim/
arch=            # as arch/powerpc
driver=          # the folder whose Makefile names the driver's files
configuration=() # for that Makefile
inputs=()        # the parts of the tree that decide which files are read
events=          # the folder of perf's event tables, if any
source_hooks=()  # functions that may change `sources`, in the build's folder
pmu_code=(kernel/events) # patterns for all that bears on the PMU, compiled or not
not_sources=()   # names that the compiler reads, but that are not the tree's files

for pmu_rules in "$rules"/shim/*/rules.bash; do
    # shellcheck source=/dev/null
    . "$pmu_rules"
done
