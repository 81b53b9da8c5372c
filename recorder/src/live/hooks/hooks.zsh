# Reports each command to the recorder, and waits for it. The protocol is described in channel.rs.
# No variable stands right of == or != in [[ ]]: if Ctrl-C comes just then, zsh keeps the unexpanded pattern for good.

typeset -g __skillrec_folder=$SKILLREC_SESSION __skillrec_count=0 __skillrec_line='' __skillrec_greeted=''
typeset -g __skillrec_running='' __skillrec_badge='' __skillrec_shown=''

__skillrec_field() { builtin printf '%s\0' "$@" }

# __skillrec_output NAME COMMAND...: a field that holds what a builtin prints, which needs no fork.
__skillrec_output() {
    __skillrec_field $1
    builtin "${@:2}"
    __skillrec_field ''
}

__skillrec_report() {
    __skillrec_field kind $1 status $2 cwd "$PWD" shell $$ command "$__skillrec_line"
    __skillrec_field latest-job "$!" jobs "${(v)jobstates}" global-aliases "${(k)galiases}"
    __skillrec_output exported export -p
    if [[ $1 == hello ]]; then
        __skillrec_output functions print -rl -- ${(k)functions}
        __skillrec_output umask umask
    fi
}

__skillrec_serve() {
    local __skillrec_word __skillrec_name
    for __skillrec_word; do
        __skillrec_name=${__skillrec_word#*:}
        case $__skillrec_word in
        (variable:*) (( ! ${(P)+__skillrec_name} )) || __skillrec_field $__skillrec_word "${(P)__skillrec_name}" ;;
        (alias:*) __skillrec_field $__skillrec_word "${aliases[$__skillrec_name]-}" ;;
        (global:*) __skillrec_field $__skillrec_word "${galiases[$__skillrec_name]-}" ;;
        (function:*) __skillrec_output $__skillrec_word functions -- $__skillrec_name ;;
        (adopt:*) builtin export $__skillrec_name="${(P)${:-SKILLREC_OWN_$__skillrec_name}}" ;;
        (badge:*) __skillrec_badge="[$__skillrec_name] " ;;
        esac
    done
}

# __skillrec_call KIND STATUS
__skillrec_call() {
    builtin emulate -L zsh
    local __skillrec_ticket=$$.$(( ++__skillrec_count ))
    local -a __skillrec_words
    [[ -p $__skillrec_folder/replies ]] || return 0
    builtin set -- __skillrec_report "$@"
    while :; do
        {
            __skillrec_field '<@NONCE@' $__skillrec_ticket
            "$@"
            __skillrec_field '@NONCE@>'
        } >$__skillrec_folder/messages
        __skillrec_words=()
        while builtin test "${__skillrec_words[1]-}" != $__skillrec_ticket; do
            IFS=' ' builtin read -rA __skillrec_words <$__skillrec_folder/replies || return 0
        done
        (( $#__skillrec_words > 1 )) || return 0
        builtin set -- __skillrec_serve $__skillrec_words
    done
} 2>/dev/null

# Unlike preexec, this also sees a comment and a syntax error, and sees them before blanks are reduced.
__skillrec_typed() { __skillrec_line=$1 }

__skillrec_start() {
    __skillrec_line=${__skillrec_line:-$1} __skillrec_running=1
    __skillrec_call start 0
    __skillrec_line=''
    builtin sched +0 __skillrec_recover
}

__skillrec_end() {
    local __skillrec_status=${1-$?}
    [[ -n $__skillrec_running$__skillrec_line ]] && __skillrec_call end $__skillrec_status
    __skillrec_line='' __skillrec_running=''
}

# Runs after the user's prompt hooks, and undoes whatever they or the last command did to the recorder's.
__skillrec_ready() {
    # Without this, a note is a command that fails.
    builtin setopt interactive_comments
    __skillrec_arrange
    [[ -n $__skillrec_greeted ]] || __skillrec_call hello 0
    __skillrec_greeted=1
    builtin test "$__skillrec_shown" = "$__skillrec_badge" || PS1=${PS1/"$__skillrec_shown"/}
    [[ -n ${(M)PS1#*"$__skillrec_badge"} ]] || PS1=$__skillrec_badge$PS1
    __skillrec_shown=$__skillrec_badge
}

# No assignment to the hook arrays can displace what `sched` is to run before the next prompt. That resets $_ and
# $pipestatus, though, so it is called off whenever the hooks are still in place.
__skillrec_recover() {
    local __skillrec_status=$?
    __skillrec_end $__skillrec_status
    __skillrec_ready
    return $__skillrec_status
}

__skillrec_arrange() {
    builtin emulate -L zsh
    # The shims that record calls to services must come first, whatever was put on PATH since the last prompt.
    local shims=${SKILLREC_OWN_SHIMS-}
    builtin test -z "$shims" -o "${path[1]-}" = "$shims" || path=($shims "${(@)path:#$shims}")
    local at=${zsh_scheduled_events[(I)*:__skillrec_recover]}
    (( at == 0 )) || builtin sched -$at
    precmd_functions=(__skillrec_end ${precmd_functions:#__skillrec_*} __skillrec_ready)
    preexec_functions=(${preexec_functions:#__skillrec_*} __skillrec_start)
    zshaddhistory_functions=(__skillrec_typed ${zshaddhistory_functions:#__skillrec_*})
    # zsh prints this mark, and runs `precmd`, before any hook. Neither is the command's output.
    local cut=$'%{\e]7770;@NONCE@;cut\a%}'
    [[ -n ${(M)PROMPT_EOL_MARK#"$cut"} ]] || PROMPT_EOL_MARK=$cut${PROMPT_EOL_MARK-%B%S%#%s%b}
}

builtin zmodload zsh/sched
builtin sched +0 __skillrec_recover
