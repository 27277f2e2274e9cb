is_maven=
runs_tests=
skips_tests=
goes_on=yes
selects=yes
[ "$program" = java ] || is_maven=yes
for word in "$@" ${MAVEN_ARGS-} ${MAVEN_OPTS-}; do
    case $word in
    org.codehaus.plexus.classworlds.launcher.Launcher | org.apache.maven.wrapper.MavenWrapperMain) is_maven=yes ;;
    test | package | integration-test | verify | install | surefire:test) runs_tests=yes ;;
    -DskipTests | -DskipTests=true | -Dmaven.test.skip | -Dmaven.test.skip=true) skips_tests=yes ;;
    -Dtest=* | -Dit.test=*) selects= ;;
    # Failed tests have to stop a release, and with a log file we would not see them.
    deploy | *:deploy | release:* | -l | --log-file | --log-file=*) goes_on= ;;
    esac
done
[ "$is_maven" ] && begin_run || exec "$real" "$@"
unset BUS_DEV_REPORTING

# A module whose tests fail would keep those that depend on it from being tested.
[ -z "$goes_on" ] || set -- "$@" -Dmaven.test.failure.ignore=true
if [ "$selects" ] && [ -f "$helpers/selected" ]; then
    set -- "$@" "-Dtest=$(cat "$helpers/selected")" -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -DskipITs
fi
record "$real" "$@"
keep_reports \( -path '*/surefire-reports/*' -o -path '*/failsafe-reports/*' \) ! -path '*/target/*/target/*' \
    ! -path '*/test-classes/*'

# Maven was told to succeed in spite of failed tests, but the script must still fail.
has_failed_tests() {
    grep -Eq 'There are test failures|for the individual test results|There was a timeout|SurefireBooterForkException' \
        "$run/stdout" && return
    for report in "$run"/*.xml; do
        grep -Eqs '<testsuite .*(errors|failures)="[1-9]' "$report" && grep -Eq '<(error|failure)[ />]' "$report" && return
    done
    return 1
}
if [ "$(cat "$run/status")" = 0 ] && has_failed_tests; then
    echo 1 >"$run/status"
    : >"$run/went-on"
    echo "bus-dev: tests failed, so the build counts as failed" >&2
fi
if [ ! -f "$run/1.xml" ]; then
    [ "$runs_tests" ] && [ -z "$skips_tests" ] && [ "$(cat "$run/status")" != 0 ] || end_unreported
fi
end_run
