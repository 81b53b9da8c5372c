# shellcheck shell=bash
# "$@" holds a language, an interpreter and a package's name, many times over. Prints whether each package is found.
while [ $# -gt 0 ]; do
  case $1 in
  python) check=(-c 'import importlib.util, sys; sys.exit(importlib.util.find_spec(sys.argv[1]) is None)') ;;
  node) check=(-e 'const name = process.argv[1];
    process.exit(require.resolve.paths(name)?.some(folder => fs.existsSync(path.join(folder, name))) === false ? 1 : 0)' --) ;;
  esac
  if "$2" "${check[@]}" "$3" >/dev/null 2>&1; then echo found; else echo missing; fi
  shift 3
done
