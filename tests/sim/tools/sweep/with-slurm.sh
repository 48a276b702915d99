#!/bin/bash
# Usage: with-slurm.sh COMMAND [ARG...]
# Runs the command beside a Slurm cluster of one node, whose config, key, state and logs are in ./slurm.
# All of it lives in namespaces of its own: its only network is a private loopback, so that its ports meet
# nobody else's, and every daemon ends with the command. It needs root, or else user namespaces.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

if (($$ != 1)); then
    as_user=()
    ((EUID == 0)) || as_user=(--map-current-user --keep-caps)
    exec unshare "${as_user[@]}" --net --uts --pid --mount-proc --kill-child bash "$0" "$@"
fi

ip link set lo up
# With 127.0.0.1 alone, getaddrinfo() decides that there is no IPv4.
ip address add 127.0.0.2/8 dev lo
hostname localhost

home=$PWD/slurm
mkdir -p "$home/state" "$home/spool"
export SLURM_CONF=$home/slurm.conf
unset "${!SBATCH_@}"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=6
PartitionName=all Nodes=localhost Default=YES
END

show_logs() {
    echo "$0: Slurm did not start" >&2
    tail -n 10 "$home"/*.log >&2
    exit 1
}

await() {
    for _ in {1..600}; do
        "$@" 2>/dev/null && return
        sleep 0.1
    done
    show_logs
}

is_idle() {
    [[ $(sinfo --noheader --format=%T) == idle ]]
}

mungekey --create --keyfile="$home/munge.key"
munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munged.pid" --seed-file="$home/munge.seed" &>"$home/munged.log" &
await test -S "$home/munge.socket"
slurmctld -D &>"$home/slurmctld.log" &
slurmd -D -N localhost &>"$home/slurmd.log" &
await is_idle

# Not by exec: the first process of the namespace has to reap Slurm's orphans.
"$@" || exit
