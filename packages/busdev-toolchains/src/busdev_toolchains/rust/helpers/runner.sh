# Cargo starts each test binary through this script, and nextest each test. A folder in $run gets the result.
helpers=${0%/*}
run=$1
binary=$2
shift 2
case " $* " in *" --list "*) exec "$binary" "$@" ;; esac
# Doctests, which rustdoc reports, are built without a list of their sources.
[ -f "$binary.d" ] || exec "$binary" "$@"

read -r command <"$run/command"
name=
if [ "$command" != test ]; then
    for word in "$@"; do
        case $word in -*) ;; *) name=${name:-$word} ;; esac
    done
    [ ! -f "$helpers/names" ] || grep -Fqx -e "$name" "$helpers/names" || exit 0
elif [ -f "$helpers/names" ] && [ ! -s "$helpers/names" ]; then
    exit 0
fi

result=$run/binary-$$
while [ -e "$result" ]; do result=${result}x; done
mkdir "$result"
echo "${result##*/}" >>"$run/order"
read -r sources <"$binary.d"
printf '%s\n' "${CARGO_MANIFEST_DIR-$PWD}" "$sources" "$name" >"$result/about"

# Only Rust's own harness knows these flags. Its log is a file that no test prints to.
if [ "$command" = test ] && grep -Fq 'Write logs to the specified file' "$binary"; then
    if [ -f "$helpers/names" ]; then
        case " $* " in
        *" --exact "* | *" --skip"*) ;;
        *) while read -r name; do set -- "$@" "$name"; done <"$helpers/names" && set -- --exact "$@" ;;
        esac
    fi
    : >"$result/log"
    set -- --logfile "$result/log" "$@"
fi
{ { "$binary" "$@" 3>&-; echo $? >"$result/status"; } 2>&1 1>&3 | tee "$result/stderr" >&2; } 3>&1 | tee "$result/stdout"
read -r status <"$result/status" || status=1
exit "$status"
