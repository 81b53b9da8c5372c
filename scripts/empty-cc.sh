#!/bin/sh
# Stands in for a C cross compiler under `cargo check`: it writes an empty output file.
previous=
for argument; do
  case $argument in
  -E) exec cc "$@" ;; # Build scripts preprocess a file to learn which compiler this is,
  '-?') exit 1 ;;     # and take one that knows this option for Microsoft's.
  esac
  if [ "$previous" = -o ]; then : >"$argument"; fi
  previous=$argument
done
