# shellcheck shell=bash
export SKILLREC_HOOK="$SKILLREC_SUPPORT/hook/hook.sh" SKILLREC_WORKSPACE="$PWD" SKILLREC_TEMP="${TMPDIR:-/tmp}"
