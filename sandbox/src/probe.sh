#!/usr/bin/env bash
# Tries what a sandbox must block, on a file and a socket that skillrec made for the purpose.
echo changed >>"$PROBE_FILE"
read -r line <"$PROBE_FILE" && echo "$line"
echo hello >"/dev/tcp/127.0.0.1/$PROBE_PORT"
chmod 666 "$PROBE_FILE"
echo inside >file
