if [ "${BUS_DEV_REPORTING-}" != "$folder" ] || ! command -v tee >/dev/null; then
    exec bun "$@"
fi
if [ "${1-}" != test ]; then
    # The scripts that Bun runs need the shim again. The same words twice mean that a version manager led back here.
    [ "${BUS_DEV_BUN-}" != "$PWD $*" ] && real=$(command -v bun) || exec bun "$@"
    export BUS_DEV_BUN="$PWD $*" PATH="$shims:$PATH"
    exec "$real" "$@"
fi
for word in "$@"; do
    case $word in
    -h | --help | --watch) exec bun "$@" ;;
    esac
done
case $(bun test --help 2>&1) in
*--reporter-outfile*) begin_run || exec bun "$@" ;;
*) exec bun "$@" ;;
esac

shift
pattern=
[ ! -f "$helpers/pattern" ] || read -r pattern <"$helpers/pattern"
own_report=
previous=
for word in "$@"; do
    shift
    case $previous,$word in
    --reporter-outfile,*) own_report=$word ;;
    *,--reporter-outfile=*) own_report=${word#*=} ;;
    --reporter,* | *,--reporter | *,--reporter=* | *,--reporter-outfile | *,--bail | *,--bail=* | --bail,[0-9]) ;;
    *,-t | *,-t=* | *,--test-name-pattern* | *,--grep*)
        pattern=
        set -- "$@" "$word"
        ;;
    *) set -- "$@" "$word" ;;
    esac
    previous=$word
done
[ -z "$pattern" ] || set -- "--test-name-pattern=$pattern" --pass-with-no-tests "$@"
unset BUS_DEV_REPORTING
record bun test --reporter=junit "--reporter-outfile=$run/report.xml" "$@"
[ -z "$own_report" ] || cp "$run/report.xml" "$own_report"
end_run
