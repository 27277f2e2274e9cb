# A line such as `PYTHONPATH=src pytest` has replaced our PYTHONPATH.
if [ "${BUS_DEV_REPORTING-}" = "$folder" ]; then
    case ":${PYTHONPATH-}:" in
    *":$helpers:"*) ;;
    *) export PYTHONPATH="$helpers${PYTHONPATH:+:$PYTHONPATH}" ;;
    esac
fi
exec "$program" "$@"
