#!/bin/sh
# Removes the folder $1 once its input closes: that is, once skillrec and its replays have ended, in whatever way.
trap '' INT TERM HUP
read -r _
if [ -L "$1" ] || [ ! -d "$1" ]; then exit 0; fi
chmod -R u+rwx "$1"
rm -rf -- "$1"
