if [ "${BUS_DEV_REPORTING-}" != "$folder" ] || ! command -v tee >/dev/null; then
    exec deno "$@"
fi
pattern=
[ ! -f "$helpers/pattern" ] || read -r pattern <"$helpers/pattern"
case ${1-} in
test) start=test ;;
task)
    # A task's `deno` is never looked for on PATH, but its last command gets the words after the task's name.
    start=
    while read -r selects name; do
        if [ "$name" = "${2-}" ] && [ . -ef "$helpers/root" ]; then
            start=task
            [ "$selects" = yes ] || pattern=
        fi
    done <"$helpers/tasks"
    [ -n "$start" ] || exec deno "$@"
    ;;
*) exec deno "$@" ;;
esac
for word in "$@"; do
    case ${word%%=*} in
    --) break ;;
    -h | --help | --watch | --no-run) exec deno "$@" ;;
    --filter) pattern= ;;
    esac
done
begin_run || exec deno "$@"

task=
[ $start = test ] || { task=$2 && shift; }
shift
own_report=
previous=
for word in "$@"; do
    shift
    case $previous,$word in
    --junit-path,*) own_report=$word ;;
    *,--junit-path=*) own_report=${word#*=} ;;
    *,--junit-path | *,--fail-fast | *,--fail-fast=*) ;;
    *) set -- "$@" "$word" ;;
    esac
    previous=$word
done
[ -z "$pattern" ] || set -- "--filter=/$pattern/" "$@"
unset BUS_DEV_REPORTING
record deno $start ${task:+"$task"} "--junit-path=$run/report.xml" "$@"
[ -z "$own_report" ] || cp "$run/report.xml" "$own_report"
end_run
