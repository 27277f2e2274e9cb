if [ "${BUS_DEV_REPORTING-}" != "$folder" ] || ! command -v tee >/dev/null; then
    exec ctest "$@"
fi
for word in "$@"; do
    case ${word%%=*} in
    -N | --show-only | -S | -SP | --script* | -D | --dashboard | --build-and-test | --list-presets | --print-labels | \
        -h | --help* | --version) exec ctest "$@" ;;
    esac
done
case $(ctest --help) in
*--output-junit*) begin_run || exec ctest "$@" ;;
*) exec ctest "$@" ;;
esac

own_report=
tests=.
previous=
for word in "$@"; do
    shift
    [ "$previous" != --test-dir ] || tests=$word
    case $previous,$word in
    --output-junit,*) own_report=$word ;;
    *,--output-junit | *,--stop-on-failure) ;;
    *) set -- "$@" "$word" ;;
    esac
    previous=$word
done
# The command's own -R comes later, and wins.
if [ -f "$helpers/pattern" ]; then
    read -r pattern <"$helpers/pattern"
    set -- -R "$pattern" "$@"
fi
unset BUS_DEV_REPORTING
record ctest --output-junit "$run/report.xml" "$@"
[ -z "$own_report" ] || (cd "$tests" && cp "$run/report.xml" "$own_report")
end_run
