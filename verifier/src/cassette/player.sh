# shellcheck shell=bash disable=SC2154
# Stands in for a client in a replay: picks a recorded call, writes down what this one sends, and gives the reply.
# The lines before this set $program, $data, $notes, the client's options, and the arrays `added`, `pattern` and `count`.

all=("$@") words=() is_strict=''
while (($#)); do
  for run in "${added[@]}"; do
    spaces=${run//[! ]/}
    if [[ ${*:1:${#spaces}+1} == "$run" ]]; then shift $((${#spaces} + 1)) && continue 2; fi
  done
  if [[ $strict && $1 =~ $strict ]]; then is_strict=1; fi
  if [[ $ignored_pairs && $1 =~ $ignored_pairs ]]; then shift; elif ! [[ $ignored && $1 =~ $ignored ]]; then words+=("$1"); fi
  shift
done
line=''
for word in "${words[@]}"; do line+=$word$'\037'; done

# Calls may run in parallel, and only one of them can make this file.
claim() {
  set -C
  { : >"$notes/taken-$1"; } 2>/dev/null && answer=$1
}

answer='' repeated=''
for index in "${!pattern[@]}"; do
  # shellcheck disable=SC2053 # It is a pattern.
  if [[ $line == ${pattern[index]} ]]; then
    repeated=$index
    claim "$index" && break
  fi
done
answer=${answer:-$repeated}
if [[ -z $answer && $is_local ]]; then
  PATH=${PATH//"$data/bin:"/} exec "$program" "${all[@]}"
fi
# An argument may hold a value that nothing has yet shown to vary.
for index in "${!pattern[@]}"; do
  if [[ -z $answer && ${count[index]} == "${#words[@]}" ]]; then claim "$index"; fi
done
set +C

call=call-$$-$RANDOM
{
  printf '%s\0' "$program" "$answer" "${#words[@]}" "${words[@]}"
  for name in "${target[@]}"; do
    if [[ ${!name+set} ]]; then printf '%s\0' "$name" "${!name}"; fi
  done
} >"$notes/$call"
echo "$call" >>"$notes/calls"
if [[ -z $answer ]]; then
  echo "$program: this call is not on the cassette" >&2
  exit 125
fi

# The script may have changed PATH, or the case may hide a tool; `command -p` finds the system's own.
take_all() { command -p cat >"$notes/$call.input"; }
take_bytes() { command -p head -c "$1" >"$notes/$call.input"; }

# upload ARGUMENT PREFIX
uploaded=0
upload() {
  local root=${words[$1]#"$2"} file below
  [[ $root == /* ]] || root=./$root
  while IFS= read -r -d '' file; do
    if [[ $file -ef /dev/stdout || $file -ef /dev/stderr ]]; then continue; fi
    below=${file#"$root"}
    printf '%s\0' "$1" "${below#/}" >>"$notes/$call.files"
    command -p cat -- "$file" >"$notes/$call.$uploaded"
    uploaded=$((uploaded + 1))
  done < <(command -p find -L "$root" -name .git -prune -o -type f -print0 2>/dev/null)
}

# download CONTENT MODE ARGUMENT PREFIX BELOW
download() {
  local path=.
  if [[ $3 ]]; then path=${words[$3]#"$4"}; fi
  if [[ $5 ]]; then
    path+=/$5
    command -p mkdir -p -- "${path%/*}"
  fi
  if [[ -e $path ]]; then set -- "$1" ''; fi
  command -p cat -- "$data/$1" >"$path" || exit
  if [[ $2 ]]; then command -p chmod -- "$2" "$path"; fi
}

show() { command -p cat -- "$data/$1"; }

http_status() {
  if [[ $is_strict ]] && (($1 >= 400)); then
    echo "$program: the server answered with the status $1" >&2
    exit "$error_status"
  fi
}

# shellcheck source=/dev/null
. "$data/$answer.sh"
