# Bash completion for pmusim. It asks pmusim for commands, options and names, so it cannot drift.

_pmusim_help() {
    LC_ALL=C ARGP_HELP_FMT=rmargin=1000 "$@" --help 2>/dev/null
}

# The arguments are the program, and the option that wants a value.
_pmusim_values() {
    local index cpu=()
    for ((index = 1; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} == --cpu ]] || continue
        cpu=(--cpu "${COMP_WORDS[index + 1]}")
        [[ ${cpu[1]} != = ]] || cpu[1]=${COMP_WORDS[index + 2]}
    done
    case $2 in
    --cpu) "$1" list cpus ;;
    --case) "$1" list cases ;;
    --set | --vary) "$1" list params "${cpu[@]}" | sed 1d ;;
    -e | --event) "$1" list events "${cpu[@]}" | grep ' yes' ;;
    esac 2>/dev/null | cut -d ' ' -f 1
}

_pmusim() {
    local current=$2 option=$3 command=("${1/#\~/$HOME}") choices word help
    # Bash makes a word of "=".
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $current != = ]] || current=
    COMPREPLY=()
    # What follows -- is the program's.
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ""; do
        help=$(_pmusim_help "${command[@]}")
        choices=$(sed -En 's/^  ([a-z]+)  +[A-Z].*/\1/p' <<<"$help")
        [[ -n $choices && -n $word ]] || break
        command+=("$word")
    done
    if [[ -z $choices && $current == -* ]]; then
        choices=$(sed -En 's/^ +(-[^-])?(, )?(--[a-z-]+)?.*/\1 \3/p' <<<"$help" | tr -d '?')
    elif [[ -z $choices && $option == -* ]]; then
        choices=$(_pmusim_values "${command[0]}" "$option")
    elif [[ ${command[1]-} == list ]]; then
        choices=$(sed -En '1s/.*\] //p' <<<"$help" | tr -d '|')
    fi
    for word in $choices; do
        [[ $word != "$current"* ]] || COMPREPLY+=("$word")
    done
}

complete -o default -F _pmusim pmusim
