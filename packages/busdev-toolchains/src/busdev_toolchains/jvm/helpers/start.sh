# What the shims of Maven and Gradle share. $real is the program that this one stands for.
real=$program
links=${helpers%-jdk}-jdk
if [ "$helpers" = "$links" ]; then
    helpers=${links%-jdk}
    real=$(cat "$helpers/java-home")/bin/java
fi
if [ "${JAVA_HOME-}" = "$links" ]; then
    JAVA_HOME=$(cat "$helpers/java-home")
fi
if [ "${JAVACMD-}" = "$helpers/bin/java" ]; then
    unset JAVACMD
fi
if [ "${BUS_DEV_REPORTING-}" != "$folder" ] || ! command -v find >/dev/null || ! command -v tee >/dev/null; then
    exec "$real" "$@"
fi

# Copies the reports that this run wrote, and whose paths pass these tests of `find`. Older ones stay in the tree.
keep_reports() {
    top=$(cd "$helpers/top" && pwd -P)
    number=0
    (cd "$top" && find . \( -name .git -o -name node_modules \) -prune -o \
        -type f -name 'TEST-*.xml' -newer "$run/cwd" \( "$@" \) -print) |
        while IFS= read -r report; do
            number=$((number + 1))
            printf %s "$top/$report" >"$run/$number.path"
            cat "$top/$report" >"$run/$number.xml"
        done
}

# Ends a run that has nothing to say of tests, so that the check is judged by its exit code and output.
end_unreported() {
    read -r status <"$run/status" || status=1
    rm -rf "$run"
    exit "$status"
}

