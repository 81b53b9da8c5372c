#!/usr/bin/env bash
# Takes the real Claude Code, Codex, Gemini CLI and OpenCode through `connect`, a task, `capture`, `--propose`,
# `--model agent/NAME`, promotion and use of the skill.
# They come from npm, and run against a scripted model in a sandbox with an empty home and only loopback.
# Needs Linux, npm, Python 3.10, bubblewrap, and for OpenCode /usr/bin/rg.
#
# Usage: scripts/check-connect.sh [AGENT…]
#   SKILLREC=PATH     the binary to test; by default a debug build
#   SAVE_PAYLOADS=1   renews the hook payloads that the tests replay
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
packages=$root/target/agents
(($#)) || set -- claude codex gemini opencode
if [[ $* == *opencode* && ! -x /usr/bin/rg ]]; then
    echo "OpenCode cannot load a skill without ripgrep; install it as /usr/bin/rg" >&2
    exit 2
fi
if [[ -z ${SKILLREC-} ]]; then
    cargo build --manifest-path "$root/Cargo.toml" --package skillrec
    SKILLREC=$root/target/debug/skillrec
fi

mkdir -p "$packages/bin"
npm install --silent --ignore-scripts --prefix "$packages" \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
machine=linux-$(node -p process.arch)
for program in "@anthropic-ai/claude-code-$machine/claude" "opencode-$machine/bin/opencode" .bin/codex .bin/gemini; do
    ln -sf "../node_modules/$program" "$packages/bin/"
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo 'dev:x:1000:1000::/home/dev:/bin/bash' >"$work/passwd"
echo '127.0.0.1 localhost' >"$work/hosts"
failed=0
for agent; do
    mkdir -p "$work/$agent/shop"
    env -i "$(command -v bwrap)" --unshare-all --uid 1000 --gid 1000 --die-with-parent --dev /dev --proc /proc --tmpfs /tmp \
        --ro-bind /usr /usr --tmpfs /usr/local --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
        --ro-bind-try /etc/alternatives /etc/alternatives --ro-bind /etc/ld.so.cache /etc/ld.so.cache \
        --ro-bind "$work/passwd" /etc/passwd --ro-bind "$work/hosts" /etc/hosts \
        --ro-bind "$packages" /opt/agents --ro-bind "$root/scripts/agents" /opt/journey \
        --ro-bind "$root/recorder/plugin" /opt/plugin \
        --ro-bind "$SKILLREC" /usr/local/bin/skillrec --bind "$work/$agent" /home/dev --chdir /home/dev/shop \
        --setenv HOME /home/dev --setenv PATH /usr/local/bin:/opt/agents/bin:/usr/bin --setenv LANG C.UTF-8 \
        --setenv SHELL /bin/bash python3 -B /opt/journey/journey.py "$agent" || failed=1
    if [[ -n ${SAVE_PAYLOADS-} ]]; then
        grep . "$work/$agent/payloads.jsonl" >"$root/tests/cli/agents/payloads/$agent.jsonl"
    fi
done
exit $failed
