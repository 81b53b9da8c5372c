# shellcheck shell=bash disable=SC2154
# The BASH_ENV of a run in which SKILLREC_HOOK is not set, so that the script goes the way that it goes for a user.
# As soon as it has defined the function of a mocked step, that is replaced by a call of the hook.
# The lines before this set $skillrec_steps and the array $skillrec_tools.
unset BASH_ENV

# The script may check for programs that only its mocked steps would run.
for skillrec_tool in ${skillrec_tools[@]+"${skillrec_tools[@]}"}; do
  command -v -- "$skillrec_tool" >/dev/null || eval "$skillrec_tool() { return 127; }"
done

skillrec_replace_steps() {
  local step left=''
  for step in $skillrec_steps; do
    if declare -F "step_$step" >/dev/null; then
      eval "step_$step() { . \"\$SKILLREC_SUPPORT/hook/hook.sh\" $step || return; }"
    else
      left+=" $step"
    fi
  done
  skillrec_steps=$left
}
trap '[[ -z $skillrec_steps ]] || skillrec_replace_steps' DEBUG
