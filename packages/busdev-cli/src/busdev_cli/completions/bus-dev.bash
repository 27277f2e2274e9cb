# shellcheck shell=bash
_bus_dev() {
    local line=${COMP_LINE:0:COMP_POINT} words candidate
    # Not COMP_WORDS: bash also splits those at "@" and ":".
    read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    local current=${words[${#words[@]} - 1]}
    COMPREPLY=()
    while IFS= read -r candidate; do
        COMPREPLY+=("${candidate:${#current}-${#2}}")
    done < <(command bus-dev -- @completion words "${words[@]:1:${#words[@]}-2}" "=$current" 2>/dev/null)
}
complete -o default -F _bus_dev bus-dev
