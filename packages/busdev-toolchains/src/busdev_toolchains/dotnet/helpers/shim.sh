if [ "${BUS_DEV_REPORTING-}" != "$folder" ] || [ "${1-}" != test ] || ! command -v tee >/dev/null; then
    exec dotnet "$@"
fi
# Microsoft.Testing.Platform refuses VSTest's options. The nearest global.json chooses it.
above=$PWD
while [ -n "$above" ] && [ ! -f "$above/global.json" ]; do above=${above%/*}; done
if [ -f "$above/global.json" ] && grep -q Microsoft.Testing.Platform "$above/global.json"; then
    exec dotnet "$@"
fi
pattern=
[ ! -f "$helpers/pattern" ] || read -r pattern <"$helpers/pattern"
for word in "$@"; do
    case $word in
    -h | --help | -t | --list-tests) exec dotnet "$@" ;;
    --filter*) pattern= ;;
    esac
done
begin_run || exec dotnet "$@"

shift
# A project comes first, and what follows `--` is no option.
target=
case ${1--} in
-*) ;;
*) target=$1 && shift ;;
esac
# VSTest has one folder for results, and runs one logger of each kind.
own_results=
previous=
for word in "$@"; do
    shift
    case $previous,$word in
    -l,trx* | --logger,trx* | *,-l[:=]trx* | *,--logger[:=]trx* | *,-l | *,--logger) ;;
    --results-directory,*) own_results=$word ;;
    *,--results-directory[:=]*) own_results=${word#*[:=]} ;;
    *,--results-directory) ;;
    *,--collect*)
        own_results=${own_results:-TestResults}
        set -- "$@" "$word"
        ;;
    -l,* | --logger,*) set -- "$@" --logger "$word" ;;
    *) set -- "$@" "$word" ;;
    esac
    previous=$word
done
[ -z "$pattern" ] || set -- --filter "$pattern" "$@"
unset BUS_DEV_REPORTING
export DOTNET_CLI_UI_LANGUAGE=en
record dotnet test ${target:+"$target"} --logger "trx;LogFilePrefix=report" --results-directory "$run/results" "$@"
[ -z "$own_results" ] || { mkdir -p "$own_results" && cp -R "$run/results/." "$own_results"; }
# Nothing was built, or the tests have a runner of their own. The exit code then says all.
set -- "$run"/results/*.trx
if [ ! -f "$1" ] && read -r status <"$run/status"; then
    rm -r "$run"
    exit "$status"
fi
end_run
