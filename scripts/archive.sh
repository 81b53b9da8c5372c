#!/usr/bin/env bash
# Builds the release archive, tries it, and prints its path. Usage: scripts/archive.sh [OUTPUT_FOLDER]
# PROFILE=dev makes it sooner, for trying this script.
set -euo pipefail
output=${1:+$(realpath -m "$1")}
cd "$(dirname "$0")/.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
output=${output:-$target/dist}

# Zig's C compiler links against any glibc. This is the one of Debian 10 and RHEL 8.
glibc=2.28
tools=$target/zig
if [[ ! -x $tools/bin/cargo-zigbuild ]]; then
  python3 -m venv --clear "$tools"
  "$tools/bin/pip" install --quiet --disable-pip-version-check cargo-zigbuild==0.24.1 ziglang==0.17.1
fi
host=$(rustc --print host-tuple) profile=${PROFILE:-release}
PATH=$tools/bin:$PATH cargo zigbuild --profile "$profile" --locked --bin skillrec --target "$host.$glibc"
skillrec=$target/$host/${profile/dev/debug}/skillrec
name=$("$skillrec" --version | tr ' ' -)-$host
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ldd "$skillrec" | grep -E 'libssl|libcrypto' >&2; then
  echo "error: the binary needs OpenSSL" >&2
  exit 1
fi

needed=$(readelf --version-info "$skillrec" | grep -o 'GLIBC_2[0-9.]*' | sort --version-sort | tail -n 1)
if ! printf '%s\n' "$needed" "GLIBC_$glibc" | sort --version-sort --check=quiet; then
  echo "error: the binary needs $needed, which is newer than $glibc" >&2
  exit 1
fi

# Laid out as a prefix, so that unpacking into ~/.local or /usr/local installs everything.
prefix=$scratch/$name
mkdir -p "$prefix"/{bin,share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,doc/skillrec}}
cp "$skillrec" "$prefix/bin/"
"$skillrec" completions bash >"$prefix/share/bash-completion/completions/skillrec"
"$skillrec" completions zsh >"$prefix/share/zsh/site-functions/_skillrec"
"$skillrec" completions fish >"$prefix/share/fish/vendor_completions.d/skillrec.fish"
"$skillrec" man "$prefix/share/man/man1" >&2
cp -R README.md README.zh.md LICENSE docs "$prefix/share/doc/skillrec/"
tar --create --directory "$scratch" --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
  --mtime="@${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}" "$name" | gzip -9 --no-name >"$scratch/$name.tar.gz"

# What was packed must work by itself: away from the checkout, in an empty home.
mkdir "$scratch"/{home,trial}
tar --extract --file "$scratch/$name.tar.gz" --directory "$scratch/trial" --strip-components=1
if ! env -i --chdir="$scratch/home" HOME="$scratch/home" TMPDIR="$scratch/trial" PATH=/usr/local/bin:/usr/bin:/bin \
  "$scratch/trial/bin/skillrec" demo >"$scratch/demo.log" 2>&1; then
  cat "$scratch/demo.log" >&2
  echo "error: the archive's binary failed its demo" >&2
  exit 1
fi

mkdir -p "$output"
mv "$scratch/$name.tar.gz" "$output/"
(cd "$output" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$output/$name.tar.gz"
