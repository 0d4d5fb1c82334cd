#!/bin/sh
# Makes the manual's picture from two recordings, with their real names. It needs bin/lull and Chromium.
# UNTIL is a CSS selector for where the picture ends, such as "#timeline".
set -eu
if [ $# -lt 2 ] || [ $# -gt 3 ]; then
	echo "usage: $0 BASE.lull NEW.lull [OUT.png]" >&2
	exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
out=$(realpath -m "${3:-$root/docs/images/diff.png}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$root/bin/lull" export -o "$scratch/diff.html" "$1" "$2"
mkdir -p "$(dirname "$out")"
go -C "$root/test/browser" run -buildvcs=false ./screenshot -scale 1.5 -until "${UNTIL:-.answer}" "$scratch/diff.html" "$out"
