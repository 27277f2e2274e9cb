# A line such as `NODE_OPTIONS=--experimental-vm-modules jest` has replaced our NODE_OPTIONS.
if [ "${BUS_DEV_REPORTING-}" = "$folder" ]; then
    case ${NODE_OPTIONS-} in
    *"$helpers/preload.cjs"*) ;;
    *) export NODE_OPTIONS="${NODE_OPTIONS-} --require \"$helpers/preload.cjs\"" ;;
    esac
fi
exec node "$@"
