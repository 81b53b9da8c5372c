# shellcheck shell=bash
# Prints whether each of the locales in "$@" is found. bash warns when it is given one that is not.
for locale in "$@"; do
  if [ -z "$(LC_ALL=$locale "$BASH" -c : 2>&1)" ]; then echo found; else echo missing; fi
done
