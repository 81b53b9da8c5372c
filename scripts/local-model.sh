#!/usr/bin/env bash
# Installs Ollama and a small model into one folder, records a task, and runs `draft` and `eval` against them.
# Nothing is installed elsewhere, and the server is stopped at the end. See docs/models.md.
#
# Usage: scripts/local-model.sh [FOLDER]    (default: target/local-model; it grows to about 10 GB)
# Needs: micromamba, Python 3 with venv, script(1), and cargo unless SKILLREC names the binary.
# MODEL names another model on Hugging Face, PORT another loopback port, TRIALS another number of trials.
# GGUF names a file of weights in its place, for a ChatML model that Ollama cannot import, such as SmolLM3.
# THREADS=1 helps on a busy machine, where Ollama's threads spend their time waiting for each other.
set -euo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
folder=${1:-$project/target/local-model}
model=${MODEL:-HuggingFaceTB/SmolLM2-1.7B-Instruct}
address=127.0.0.1:${PORT:-18434}

fail() {
  echo "error: $1" >&2
  exit 2
}

for tool in micromamba python3 script; do
  command -v "$tool" >/dev/null || fail "$tool is needed, and is not on PATH"
done
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)
name=$(basename "${GGUF:-$model}" .gguf | tr '[:upper:]' '[:lower:]')
weights=$folder/weights/$name

if [ -z "${SKILLREC:-}" ]; then
  (cd "$project" && cargo build --locked --target-dir target)
  SKILLREC=$project/target/debug/skillrec
fi
skillrec=$(realpath "$SKILLREC")

if [ ! -x "$folder/env/bin/ollama" ]; then
  micromamba create --yes --quiet --prefix "$folder/env" --override-channels --channel conda-forge 'ollama=0.24.0=cpu*'
fi
if [ -z "${GGUF:-}" ]; then
  if [ ! -x "$folder/venv/bin/hf" ]; then
    python3 -m venv "$folder/venv"
    "$folder/venv/bin/pip" install --quiet huggingface_hub
  fi
  "$folder/venv/bin/hf" download "$model" --include '*.json' --include '*.safetensors' --local-dir "$weights"
fi

# Ollama gets a home of its own, so that it touches neither the user's models nor their account.
ollama=(env -i HOME="$folder/home" PATH=/usr/bin:/bin OLLAMA_HOST="$address" OLLAMA_NO_CLOUD=1 "$folder/env/bin/ollama")
mkdir -p "$folder/home"
"${ollama[@]}" serve >"$folder/ollama.log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null; wait' EXIT
until grep -q "Listening on $address" "$folder/ollama.log"; do
  kill -0 "$server" 2>/dev/null || fail "Ollama did not start: $(tail -n 1 "$folder/ollama.log")"
  sleep 1
done
if [ -n "${GGUF:-}" ]; then
  # The empty block turns the model's thinking off.
  cat >"$folder/Modelfile" <<END
FROM $(realpath "$GGUF")
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
<think>

</think>
"""
PARAMETER stop <|im_end|>
END
  "${ollama[@]}" create "$name-weights" --file "$folder/Modelfile"
elif ! "${ollama[@]}" show "$name-weights" >/dev/null 2>&1; then
  echo "FROM $weights" >"$folder/Modelfile"
  "${ollama[@]}" create "$name-weights" --quantize q8_0 --file "$folder/Modelfile"
fi
printf 'FROM %s\nPARAMETER num_thread %s\n' "$name-weights" "${THREADS:-0}" >"$folder/Modelfile"
"${ollama[@]}" create "$name" --file "$folder/Modelfile"

run=$(mktemp -d "$folder/run-XXXXXX")
mkdir "$run/home" "$run/work"
cd "$run/work"
alone=(env -i HOME="$run/home" SKILLREC_HOME="$run/store" PATH="$PATH" SHELL=/bin/bash TERM=xterm LANG=C.UTF-8)
printf 'ERROR disk full\nWARN slow reply\nINFO no ERROR or WARN today\n' >app.log
# A model on a CPU is slow, and a small one may ramble until its share of the context is used up.
printf '[model]\ncontext = 6144\ntimeout = 1800\n' >skillrec.toml

printf -v record '%q ' "$skillrec" record split-log --no-draft --goal 'Split the log into its errors and its warnings'
"${alone[@]}" script --quiet --return --command "$record" /dev/null >"$run/record.log" <<'TYPED'
grep error app.log
grep ^ERROR app.log > errors.txt
grep ^WARN app.log > warnings.txt
exit
TYPED

with_model=(--model "ollama/$name" --base-url "http://$address")
time "${alone[@]}" "$skillrec" draft split-log "${with_model[@]}"
# Status 1 says that the model got something wrong, which is a result here.
time "${alone[@]}" "$skillrec" eval split-log "${with_model[@]}" --trials "${TRIALS:-3}" --turns 4 || [ $? = 1 ]
echo "The draft and its results are in $run/store/drafts"
