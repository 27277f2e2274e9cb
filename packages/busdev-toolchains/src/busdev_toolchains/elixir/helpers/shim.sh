# `mix` may be a version manager's script, so Elixir is told to do what the real one does.
if [ "${BUS_DEV_REPORTING-}" != "$folder" ] || ! command -v elixir >/dev/null; then
    exec mix "$@"
fi
exec elixir "$helpers/start_mix.exs" "$@"
