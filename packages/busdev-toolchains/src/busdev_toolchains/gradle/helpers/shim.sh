is_gradle=
runs_tests=
[ "$program" = java ] || is_gradle=yes
for word in "$@"; do
    case $word in
    -Dorg.gradle.appname=* | org.gradle.wrapper.GradleWrapperMain | org.gradle.launcher.GradleMain) is_gradle=yes ;;
    -*) ;;
    test | *:test | *Test | *Tests | check | *:check | build | *:build) runs_tests=yes ;;
    esac
done
[ "$is_gradle" ] && begin_run || exec "$real" "$@"
unset BUS_DEV_REPORTING

# A build in another sandbox cannot be asked to let go of the cache. Gradle waits a minute for it, and we wait longer.
tries=0
while [ $((tries += 1)) -le 30 ]; do
    record "$real" "$@" --continue --init-script "$helpers/reporting.gradle"
    [ "$(cat "$run/status")" != 0 ] && grep -q '^[ >]*Timeout waiting to lock' "$run/stderr" || break
done
keep_reports -path '*/test-results/*' ! -path '*/resources/*'
if [ ! -f "$run/1.xml" ]; then
    [ "$runs_tests" ] && [ "$(cat "$run/status")" != 0 ] || end_unreported
fi
end_run
