# Whether the project starts its binaries through a runner of its own, which ours must not replace.
has_runner() {
    env | grep -q '^CARGO_TARGET_.*_RUNNER=' && return
    place=$PWD
    set -- "${CARGO_HOME:-${HOME-}/.cargo}/config.toml"
    while [ -n "$place" ]; do
        set -- "$@" "$place/.cargo/config.toml" "$place/.cargo/config"
        place=${place%/*}
    done
    grep -Eqs '^[^#]*runner *=' "$@"
}

toolchain=
case ${1-} in +*) toolchain=$1 && shift ;; esac
case "${1-} ${2-}" in
"test "* | "t "*) command=test ;;
"nextest run" | "nextest r") command="nextest run" ;;
*) command= ;;
esac
case " $* " in *" --no-run "* | *" --list "* | *" --help "* | *" -h "*) command= ;; esac
if [ -z "$command" ] || [ "${BUS_DEV_REPORTING-}" != "$folder" ] || ! command -v tee >/dev/null || has_runner; then
    exec cargo $toolchain "$@"
fi
for word in $command; do shift; done

# Cargo's -q hides the names of doctests.
skip=
for_binary=
for word in "$@"; do
    shift
    case $skip$for_binary$word in
    skip*) skip= ;;
    --max-fail) skip=skip ;;
    -q | --quiet | --fail-fast | --ff | --no-fail-fast | --nff | --max-fail=*) ;;
    *) set -- "$@" "$word" ;;
    esac
    [ "$word" != -- ] || for_binary=yes
done
begin_run || exec cargo $toolchain $command "$@"
echo "$command" >"$run/command"
unset BUS_DEV_REPORTING
runner="target.'cfg(all())'.runner=['/bin/sh', '''$helpers/runner.sh''', '''$run''']"
record cargo $toolchain $command --no-fail-fast --config "$runner" "$@"
end_run
