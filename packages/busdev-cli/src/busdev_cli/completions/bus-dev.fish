function __bus_dev_candidates
    set -l before (commandline -opc)
    set -e before[1]
    set -l current (commandline -ct)
    command bus-dev -- @completion words $before "=$current" 2>/dev/null
end
complete -c bus-dev -f -a '(__bus_dev_candidates)'
complete -c bus-dev -s C -l chdir -x -a '(__fish_complete_directories)'
complete -c bus-dev -s o -l output -l from-file -l file -r -F
