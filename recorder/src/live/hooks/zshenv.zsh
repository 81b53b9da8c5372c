# zsh finds this as $ZDOTDIR/.zshenv. ZDOTDIR is put back at once, so that zsh itself reads the user's other
# start-up files, and history and completion caches stay where they were.

if [[ -n ${SKILLREC_ZDOTDIR-} ]]; then ZDOTDIR=$SKILLREC_ZDOTDIR; else unset ZDOTDIR; fi
unset SKILLREC_ZDOTDIR
source "$SKILLREC_SESSION/hooks.zsh"
if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then source "${ZDOTDIR-$HOME}/.zshenv"; fi
