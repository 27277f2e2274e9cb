if [ "${BUS_DEV_REPORTING-}" != "$folder" ] || ! command -v awk >/dev/null || ! command -v tee >/dev/null; then
    exec go "$@"
fi
case ${1-} in
test) shift ;;
-C)
    [ "${3-}" = test ] && cd "$2" || exec go "$@"
    shift 3
    ;;
*) exec go "$@" ;;
esac
for word in "$@" ${GOFLAGS-}; do
    case ${word%%=*} in
    -args) break ;;
    -c | -n | -h | -help | --help | -list | -bench | -fuzz | -C) exec go test "$@" ;;
    esac
done

# -v would switch off the marks that tell a verdict from a test's own output.
style=short
for_binary=
for word in "$@"; do
    shift
    case $for_binary${word#-} in
    v | -v | v=true | test.v) [ $style = json ] || style=verbose ;;
    json | -json | json=true) style=json ;;
    failfast | -failfast | failfast=true | test.failfast) ;;
    *) set -- "$@" "$word" ;;
    esac
    [ "$word" != -args ] || for_binary=yes
done
# The command's own -run comes later, and wins.
if [ -f "$helpers/pattern" ]; then
    read -r pattern <"$helpers/pattern"
    set -- "-run=$pattern" "$@"
fi
begin_run || exec go test "$@"
unset BUS_DEV_REPORTING
record go test -json -count=1 -failfast=false "$@" | awk -v style=$style -f "$helpers/readable.awk"
end_run
