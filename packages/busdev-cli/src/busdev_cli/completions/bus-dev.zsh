_bus_dev() {
    local -a candidates
    candidates=(${(f)"$(command bus-dev -- @completion words "${(@)words[2,CURRENT-1]}" "=$PREFIX" 2>/dev/null)"})
    compadd -a candidates || _files
}
compdef _bus_dev bus-dev
