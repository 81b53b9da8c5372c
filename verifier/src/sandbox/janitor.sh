#!/bin/sh
# Removes the folder $1 once its input closes: that is, once skillrec and its replays have ended, in whatever way.
trap '' INT TERM HUP
read -r _
[ -e "$1" ] || exit 0
chmod -R u+rwx "$1"
rm -rf -- "$1"
