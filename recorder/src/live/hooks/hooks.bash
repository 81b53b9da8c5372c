# shellcheck shell=bash disable=SC2016
# Reports each command to the recorder, and waits for it. Runs on bash 3.2 and later.
# The protocol is described in channel.rs. `builtin` keeps the user's aliases and functions out.

__skillrec_folder=${BASH_SOURCE[0]%/*}
__skillrec_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
__skillrec_count=0 __skillrec_greeted='' __skillrec_ended=1 __skillrec_armed=''
__skillrec_badge='' __skillrec_control='' __skillrec_ignore='' __skillrec_private=''
__skillrec_job='' __skillrec_fixed=''

# An administrator may have made any of these read-only, and an assignment to such a variable ends the whole hook.
__skillrec_can_set() { builtin local "$1"; } 2>/dev/null
for __skillrec_name in PROMPT_COMMAND PS0 PS1 HISTCONTROL HISTIGNORE HISTSIZE HISTFILE HISTTIMEFORMAT; do
    __skillrec_can_set $__skillrec_name || __skillrec_fixed+=" $__skillrec_name"
done
__skillrec_is_fixed() { [[ "$__skillrec_fixed " == *" $1 "* ]]; }

__skillrec_field() { builtin printf '%s\0' "$@"; }

# __skillrec_output NAME COMMAND...: a field that holds what a builtin prints, which needs no fork.
__skillrec_output() {
    __skillrec_field "$1"
    builtin shift
    builtin "$@"
    __skillrec_field ''
}

__skillrec_history() {
    if __skillrec_is_fixed HISTTIMEFORMAT; then
        [[ -z ${HISTTIMEFORMAT-} ]] || __skillrec_output stamp printf "%($HISTTIMEFORMAT)T" -1
    else
        local HISTTIMEFORMAT=''
    fi
    __skillrec_output history history "$1"
}

__skillrec_report() {
    __skillrec_field kind "$1" status "$2" cwd "$PWD" shell $$
    __skillrec_history 1
    ((__skillrec_version >= 404)) || __skillrec_field old "$BASH_VERSION" ps2 "${PS2-}"
    [[ $1 == ready ]] || __skillrec_output exported export -p
    __skillrec_field latest-job "${!-}"
    [[ ${!-} == "$__skillrec_job" ]] || __skillrec_output jobs jobs -pr
    case $1 in
    read-only) __skillrec_field names "$__skillrec_fixed" ;;
    hello)
        __skillrec_output functions declare -F
        __skillrec_output umask umask
        __skillrec_output options shopt -s
        ;;
    end)
        __skillrec_job=${!-}
        __skillrec_field filters "$__skillrec_control$__skillrec_ignore$__skillrec_private"
        ;;
    esac
}

__skillrec_serve() {
    local __skillrec_word __skillrec_name
    for __skillrec_word; do
        __skillrec_name=${__skillrec_word#*:}
        case $__skillrec_word in
        variable:*) [[ -z ${!__skillrec_name+set} ]] || __skillrec_field "$__skillrec_word" "${!__skillrec_name}" ;;
        alias:*) __skillrec_output "$__skillrec_word" alias -- "$__skillrec_name" ;;
        function:*) __skillrec_output "$__skillrec_word" declare -f -- "$__skillrec_name" ;;
        history:*) __skillrec_history "$__skillrec_name" ;;
        forget:*) builtin history -d "$__skillrec_name" ;;
        remember:*)
            builtin printf -v __skillrec_name %b "$__skillrec_name"
            [[ -n $__skillrec_private ]] || builtin history -s -- "$__skillrec_name"
            ;;
        adopt:*)
            __skillrec_word=SKILLREC_OWN_$__skillrec_name
            builtin export "$__skillrec_name=${!__skillrec_word}"
            ;;
        badge:*) __skillrec_badge="[$__skillrec_name] " ;;
        esac
    done
}

# __skillrec_call KIND STATUS
__skillrec_call() {
    __skillrec_count=$((__skillrec_count + 1))
    local __skillrec_ticket=${BASHPID-$$}.$__skillrec_count __skillrec_words
    [[ -p $__skillrec_folder/replies ]] || builtin return
    builtin set -- __skillrec_report "$@"
    while :; do
        {
            __skillrec_field '<@NONCE@' "$__skillrec_ticket"
            "$@"
            __skillrec_field '@NONCE@>'
        } >"$__skillrec_folder/messages" || builtin return
        __skillrec_words[0]=''
        while [[ ${__skillrec_words[0]-} != "$__skillrec_ticket" ]]; do
            IFS=' ' builtin read -r -u 9 -a __skillrec_words 9<"$__skillrec_folder/replies" || builtin return
        done
        ((${#__skillrec_words[@]} > 1)) || builtin return 0
        builtin set -- __skillrec_serve "${__skillrec_words[@]}"
    done
}

# Runs before the user's prompt hooks and hands them the command's status. They may write the history file, so the
# lines that the user's settings leave out of it are taken out here.
__skillrec_end() {
    local __skillrec_status=$?
    # bash-preexec runs its hooks once more when it installs itself, after __skillrec_ready.
    if [[ -z $__skillrec_ended && ${FUNCNAME[*]} != *__bp_install* ]]; then
        __skillrec_ended=1 __skillrec_armed=''
        __skillrec_is_fixed HISTCONTROL || __skillrec_control=${HISTCONTROL:=$__skillrec_control}
        __skillrec_is_fixed HISTIGNORE || __skillrec_ignore=${HISTIGNORE:=$__skillrec_ignore}
        __skillrec_call end "$__skillrec_status" || :
    fi
    builtin return "$__skillrec_status"
}

# Only the history has a command's whole text, so every line must enter it.
__skillrec_let_all_in() {
    __skillrec_is_fixed HISTCONTROL || __skillrec_control=${HISTCONTROL-} HISTCONTROL=''
    __skillrec_is_fixed HISTIGNORE || __skillrec_ignore=${HISTIGNORE-} HISTIGNORE=''
    if [[ ${HISTSIZE-} == 0 ]] && ! __skillrec_is_fixed HISTSIZE && ! __skillrec_is_fixed HISTFILE; then
        __skillrec_private=1 HISTSIZE=500 HISTFILE=''
    fi
    builtin shopt -s cmdhist lithist promptvars
}

# The shims that record calls to services must come first, whatever was put on PATH since the last prompt.
__skillrec_lead_path() {
    local shims=${SKILLREC_OWN_SHIMS-}
    [[ -z $shims || ${PATH-} == "$shims":* ]] || ! __skillrec_can_set PATH || PATH=$shims:${PATH//"$shims:"/}
}

# Runs after the user's prompt hooks, and undoes whatever they or the last command did to the recorder's.
__skillrec_ready() {
    __skillrec_end || :
    __skillrec_let_all_in
    __skillrec_install
    __skillrec_lead_path
    if [[ -n $__skillrec_greeted ]]; then __skillrec_call ready 0 || :; else __skillrec_call hello 0 || :; fi
    __skillrec_greeted=1 __skillrec_ended='' __skillrec_armed=1
}

# bash-preexec needs both ends of PROMPT_COMMAND for itself, and takes anything else there for a typed command.
__skillrec_join_preexec() {
    local hooks=${PROMPT_COMMAND-} own=''
    [[ ${precmd_functions[0]-} == __skillrec_end ]] ||
        precmd_functions=(__skillrec_end ${precmd_functions[@]+"${precmd_functions[@]}"})
    [[ ${PROMPT_COMMAND[*]-} != *__skillrec_ready* ]] || builtin return 0
    [[ $hooks != *"${__bp_install_string-}" ]] || own=${__bp_install_string-}
    PROMPT_COMMAND[0]=${hooks%"$own"}$'\n__skillrec_ready\n'$own
}

__skillrec_surround_hooks() {
    local end='{ __skillrec_end "$_" && : "$_"; } 2>/dev/null' ready='{ __skillrec_ready; } 2>/dev/null'
    local hooks=${PROMPT_COMMAND-} index
    [[ $hooks == "$end"* ]] || hooks=$end$'\n'${hooks//"$end"/:}
    if ((__skillrec_version >= 501)); then
        # An element of its own survives a later PROMPT_COMMAND=..., which sets only the first.
        PROMPT_COMMAND[0]=$hooks
        if [[ ${PROMPT_COMMAND[-1]} != "$ready" ]]; then
            for index in "${!PROMPT_COMMAND[@]}"; do
                [[ ${PROMPT_COMMAND[index]} != "$ready" ]] || builtin unset "PROMPT_COMMAND[$index]"
            done
            PROMPT_COMMAND+=("$ready")
        fi
    else
        [[ $hooks == *"$ready" ]] || hooks=${hooks//"$ready"/:}$'\n'$ready
        PROMPT_COMMAND[0]=$hooks
    fi
}

# Stands in for both prompt hooks when PROMPT_COMMAND is read-only. PS1 runs it in a subshell, so the badge is kept in
# a file, and the user's history settings cannot be lifted.
__skillrec_from_prompt() {
    local file=$__skillrec_folder/badge
    if [[ -e $file ]]; then
        IFS='' builtin read -r __skillrec_badge <"$file"
        __skillrec_call end "$1"
        __skillrec_call ready 0
    else
        __skillrec_call hello 0
    fi
    builtin printf '%s\n' "$__skillrec_badge" >|"$file"
    builtin printf %s "$__skillrec_badge"
}

__skillrec_install() {
    # Unlike $(...), backticks are parsed only in the subshell, so Ctrl-C cannot catch the shell's parser half-way.
    local start='`{ __skillrec_call start $?; } 2>/dev/null`'
    local badge='${__skillrec_badge-}'
    if __skillrec_is_fixed PROMPT_COMMAND; then
        badge='`{ __skillrec_from_prompt $?; } 2>/dev/null`'
        builtin shopt -s cmdhist lithist promptvars
    elif builtin declare -F __bp_install >/dev/null; then
        __skillrec_join_preexec
    else
        __skillrec_surround_hooks
    fi
    if ((__skillrec_version >= 404)) && [[ ${PS0-} != *"$start"* ]] && ! __skillrec_is_fixed PS0; then PS0=${PS0-}$start; fi
    [[ ${PS1-} == *"$badge"* ]] || __skillrec_is_fixed PS1 || PS1=$badge${PS1-}
    # A nested shell would inherit the hooks' names without their functions.
    builtin export -n PROMPT_COMMAND PS0
}

# Before 5.1, an assignment to PROMPT_COMMAND removes both hooks, so the DEBUG trap puts them back. Before 4.4 it
# also stands in for PS0, though it misses a line that is only a subshell or a definition.
__skillrec_debug() {
    [[ ${FUNCNAME[*]} != *__bp_install* ]] || builtin return 0
    if [[ ${PROMPT_COMMAND-} != *__skillrec_ready* ]]; then
        __skillrec_install
        __skillrec_let_all_in
    elif ((__skillrec_version < 404)) && [[ -n $__skillrec_armed && -z ${COMP_LINE-} && $BASH_COMMAND != __* ]]; then
        __skillrec_armed=''
        __skillrec_call start 0 || :
    fi
}

[[ -z $__skillrec_fixed ]] || __skillrec_call read-only 0 2>/dev/null
__skillrec_install
if ((__skillrec_version < 501)) && ! __skillrec_is_fixed PROMPT_COMMAND; then
    builtin eval "__skillrec_trap=($(builtin trap -p DEBUG))"
    # shellcheck disable=SC2064 # The user's own trap is kept as it is now.
    builtin trap '{ __skillrec_debug "$_"; } 2>/dev/null'$'\n'"${__skillrec_trap[2]-}" DEBUG
fi
