# shellcheck shell=bash
export SKILLREC_HOOK="$SKILLREC_SUPPORT/hook/hook.sh" SKILLREC_HOME="$HOME" SKILLREC_TEMP="${TMPDIR:-/tmp}"
