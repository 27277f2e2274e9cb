#!/bin/sh
# The start of every shim. It leaves PATH, so that the real program is found, even through a version manager.
program=${0##*/}
shims=${0%/*}
helpers=${shims%/*}
folder=${helpers%/*}
rest=":$PATH:"
while :; do
    case $rest in
    *":$shims:"*) rest=${rest%%":$shims:"*}:${rest#*":$shims:"} ;;
    *) break ;;
    esac
done
rest=${rest#:}
if [ "${rest%:}" = "$PATH" ] && [ "$(command -v "$program")" -ef "$0" ]; then
    echo "bus-dev: $0 cannot find the real $program on PATH" >&2
    exit 127
fi
PATH=${rest%:}

# Makes a folder for one run of a test runner, as $run.
begin_run() {
    run=$helpers/runs/$$
    while [ -e "$run" ]; do run=${run}x; done
    mkdir -p "$run" && pwd -P >"$run/cwd"
}

# Runs a command, and keeps its output and exit code in $run as well.
record() {
    { { "$@" 3>&-; echo $? >"$run/status"; } 2>&1 1>&3 | tee "$run/stderr" >&2; } 3>&1 | tee "$run/stdout"
}

end_run() {
    read -r status <"$run/status" || status=1
    exit "$status"
}

