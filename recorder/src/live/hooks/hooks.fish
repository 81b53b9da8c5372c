# Reports each command to the recorder, and waits for it. The protocol is described in channel.rs.

set -g __skillrec_folder $SKILLREC_SESSION
set -g __skillrec_count 0
set -g __skillrec_badge ''
set -g __skillrec_greeted

function __skillrec_field
    printf '%s\0' $argv
end

function __skillrec_report --argument-names kind code line
    __skillrec_field kind $kind status $code cwd $PWD shell $fish_pid command "$line"
    __skillrec_field latest-job "$last_pid" jobs
    jobs --query; and jobs --pid
    __skillrec_field '' exported
    set --export --long
    __skillrec_field ''
    if test $kind = hello
        __skillrec_field umask $umask functions
        printf '%s\n' (functions --all --names)
        __skillrec_field ''
    end
end

function __skillrec_serve
    for __skillrec_word in $argv
        set -l __skillrec_name (string split --max 1 : -- $__skillrec_word)[2]
        switch $__skillrec_word
            case 'variable:*'
                set -q $__skillrec_name; and __skillrec_field $__skillrec_word "$$__skillrec_name"
            case 'function:*'
                # What comes with fish, such as its `ls` and `cd`, is not the user's to carry.
                set -l source (functions --details -- $__skillrec_name)
                string match -q -- "$__fish_data_dir/*" $source; or string match -q 'embedded:*' -- $source; and continue
                __skillrec_field $__skillrec_word
                functions --no-details -- $__skillrec_name
                __skillrec_field ''
            case 'adopt:*'
                set -l own SKILLREC_OWN_$__skillrec_name
                set -gx $__skillrec_name "$$own"
            case 'badge:*'
                set -g __skillrec_badge "[$__skillrec_name] "
        end
    end
end

# __skillrec_call KIND STATUS LINE
function __skillrec_call
    set -g __skillrec_count (math $__skillrec_count + 1)
    set -l ticket $fish_pid.$__skillrec_count
    test -p $__skillrec_folder/replies; or return
    set -l requests
    while true
        begin
            __skillrec_field '<@NONCE@' $ticket
            # fish 3 crashes if Ctrl-C comes while it expands a command's name, so no variable holds one.
            if set -q requests[1]
                __skillrec_serve $requests
            else
                __skillrec_report $argv
            end
            __skillrec_field '@NONCE@>'
        end >$__skillrec_folder/messages
        set -l words
        # With a redirection of its own, `read` would take more than one line and drop the rest.
        while test "$words[1]" != $ticket
            read --delimiter ' ' --list words; or return
        end <$__skillrec_folder/replies
        set -q words[2]; or return
        set requests $words[2..]
    end
end

function __skillrec_start --on-event fish_preexec
    test -n "$__skillrec_greeted"; and __skillrec_call start 0 $argv[1]
end

function __skillrec_end --on-event fish_postexec
    set -l code $status
    test -n "$__skillrec_greeted"; and __skillrec_call end $code
end

function __skillrec_ready --on-event fish_prompt
    # The shims that record calls to services must come first, whatever was put on PATH since the last prompt.
    if set -q SKILLREC_OWN_SHIMS; and test "$PATH[1]" != "$SKILLREC_OWN_SHIMS"
        set -l at (contains --index -- $SKILLREC_OWN_SHIMS $PATH); and set --erase PATH[$at]
        set -gx PATH $SKILLREC_OWN_SHIMS $PATH
    end
    test -n "$__skillrec_greeted"; or __skillrec_call hello 0
    set -g __skillrec_greeted 1
    # A virtual environment wraps the prompt in its turn, so a second wrapping would call itself.
    functions -q __skillrec_prompt; and return
    functions --copy fish_prompt __skillrec_prompt; or return
    function fish_prompt
        # The user's prompt runs first, while $status is still the command's.
        set -l prompt (__skillrec_prompt | string collect --no-trim-newlines)
        printf %s $__skillrec_badge $prompt
    end
end
