# shellcheck shell=bash
# Steps for the sweep's tests. The guest script ./wait notes its arrival and spins until ./gate exists, which
# holds a sweep at a known point without any timing.
set -euo pipefail
echo 'echo >>arrivals; until [ -e gate ]; do :; done' >./wait
trap open_gate EXIT

close_gate() {
    rm -f gate
    : >arrivals
}

open_gate() {
    touch gate
}

await() {
    for _ in {1..1200}; do
        "$@" && return
        sleep 0.05
    done
    echo "gave up waiting for: $*" >&2
    exit 1
}

arrived() {
    (($(wc -l <arrivals) == $1))
}

# Those of the sweep that was started last.
workers() {
    pgrep -P "$sweep"
}

have_ended() {
    ! grep -q '^[^Z]' < <(ps -o state= -p "$*")
}

two_points() {
    (exec_two_points)
}

exec_two_points() {
    exec pmusim sweep --out out "${1:---jobs=2}" --vary seed=1,2 -- ./sh wait
}

start_two_waiting_points() {
    cp /bin/sh .
    close_gate
    exec_two_points "$@" &
    sweep=$!
    await arrived 2
}

# Points 13 and 14 wait at the gate, and 23 and 24 fail.
write_24_points() {
    touch gate arrivals
    ln -s "$WORKLOADS" w
    cat >points.csv <<'END'
cpu,program,arguments,event
power6,w/sprintf-rand,50,cycles
power7,w/sprintf-rand,50,cycles
power8,w/sprintf-rand,50,PM_MRK_INST_CMPL
power9,w/calls,2000,instructions
zen2,w/calls-x86,2000,ibs_op/cnt_ctl=1/
zen4,w/sprintf-rand-x86,50,ibs_fetch/rand_en=1/
zen3,/bin/sh,wait,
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
    await arrived 2
    local orphans
    orphans=$(workers | xargs)
    kill -9 "$sweep"
    await have_ended "$orphans"
    identities killed >before
    (($(wc -l <before) == 12))
    open_gate
    (exec_24_points --out killed)
    (($(identities killed | grep -cFxf before) == 12))
}

# The jobs of a killed sweep go on. The next sweep submits their points again, and has to wait for them.
kill_on_slurm_and_resume() {
    start_two_waiting_points --slurm
    kill -9 "$sweep"
    wait "$sweep" || true
    exec_two_points --slurm &
    sweep=$!
    await has_blocked_locks 2
    open_gate
    wait "$sweep"
    await queue_is_empty
    arrived 2
}

queue_is_empty() {
    [[ -z $(squeue --noheader) ]]
}

has_blocked_locks() {
    (($(grep -c -- "-> POSIX.*:$(stat -c %i out/.lock) " /proc/locks) == $1))
}

cancel_on_slurm() {
    start_two_waiting_points --slurm
    scancel --name=pmusim-sweep
    wait "$sweep" || echo "status $?"
}
