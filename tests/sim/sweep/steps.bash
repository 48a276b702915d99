# shellcheck shell=bash
# Steps for the sweep's tests. A guest that reads ./gate waits while that is closed, which holds a sweep at a
# known point without any timing.
set -euo pipefail

close_gate() {
    rm -f gate
    mkfifo gate
    sleep infinity <>gate &>/dev/null &
    gatekeeper=$!
    trap 'kill "$gatekeeper" 2>/dev/null || true' EXIT
    await test "/proc/$gatekeeper/fd/0" -ef gate
}

open_gate() {
    rm gate
    touch gate
    kill "$gatekeeper"
}

await() {
    for _ in {1..2400}; do
        "$@" && return
        sleep 0.05
    done
    echo "gave up waiting for: $*" >&2
    exit 1
}

# The processes whose guest has the gate open.
workers() {
    { find /proc/[0-9]*/fd -lname "$PWD/gate" 2>/dev/null || true; } | cut -d/ -f3 | sort -u | sed "/^$gatekeeper\$/d"
}

waiting() {
    (($(workers | wc -l) == $1))
}

two_points() {
    (exec_two_points)
}

exec_two_points() {
    exec pmusim sweep --out out --jobs 2 --vary seed=1,2 -- ./cat gate
}

# shellcheck disable=SC2034 # the tests read $sweep
start_two_waiting_points() {
    cp /bin/cat .
    close_gate
    exec_two_points &
    sweep=$!
    await waiting 2
}

# Points 13 and 14 read the gate, and 23 and 24 fail.
write_24_points() {
    touch gate
    ln -s "$WORKLOADS" w
    cat >points.csv <<'END'
cpu,program,arguments,event
power6,w/sprintf-rand,50,cycles
power7,w/sprintf-rand,50,cycles
power8,w/sprintf-rand,50,PM_MRK_INST_CMPL
power9,w/calls,2000,instructions
zen2,w/calls-x86,2000,ibs_op/cnt_ctl=1/
zen4,w/sprintf-rand-x86,50,ibs_fetch/rand_en=1/
zen3,/bin/cat,gate,
power10,w/sprintf-rand,50,PM_MRK_INST_CMPL
ppc970,w/calls,2000,cycles
power8,w/count-loop,bad,cycles
zen3,/bin/echo,"'$(touch x)' ""it's"" `touch x` %j \n;",
power9,w/calls,1,no_such_event
END
}

# Takes the place of the shell that runs it.
exec_24_points() {
    exec pmusim sweep --points points.csv --vary seed=1,2 -c 1024 -g --env "A=\$(touch x) '\"
#SBATCH --hold" "$@"
}

# Of the results so far. One that is made again has another.
identities() {
    stat -c '%n %i %y' "$1"/points/*.json
}

kill_locally_and_resume() {
    close_gate
    exec_24_points --out killed --jobs 2 &
    sweep=$!
    await waiting 2
    kill -9 "$sweep"
    await waiting 0
    identities killed >before
    (($(wc -l <before) == 12))
    open_gate
    (exec_24_points --out killed)
    (($(identities killed | grep -cFxf before) == 12))
}

has_results() {
    (($(find "$1/points" -name '*.json' | wc -l) == $2))
}

# The jobs of a killed sweep go on. The next sweep submits points 13 and 14 again, and has to wait for them.
kill_on_slurm_and_resume() {
    close_gate
    exec_24_points --out orphans --slurm &
    sweep=$!
    await waiting 2
    kill -9 "$sweep"
    await has_results orphans 22
    identities orphans >before
    exec_24_points --out orphans --slurm &
    sweep=$!
    await has_blocked_locks 2
    waiting 2
    open_gate
    wait "$sweep"
    (($(identities orphans | grep -cFxf before) == 22))
}

has_blocked_locks() {
    (($(grep -c -- "-> POSIX.*:$(stat -c %i orphans/.lock) " /proc/locks) == $1))
}

cancel_on_slurm() {
    close_gate
    pmusim sweep --out cancelled --slurm --vary seed=1 -- /bin/cat gate &
    sweep=$!
    await waiting 1
    scancel --name=pmusim-sweep
    wait "$sweep" || echo "status $?"
}
