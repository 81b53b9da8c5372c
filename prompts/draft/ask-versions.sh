for tool in "$@"; do
  if command -v "$tool" >/dev/null; then timeout 5 "$tool" --version >"$SKILLREC_NOTES/$tool" 2>&1 & fi
done
wait
