#!/bin/sh
# Usage: install.sh LULL SHARE DESTDIR PREFIX
set -eu
umask 022
lull=$1 share=$2 prefix=$4 root=$3$4

mkdir -p "$root/bin" "$root/lib/systemd/system"
install -m 755 "$lull" "$root/bin/lull"
sed "s|/usr/bin/lull|$prefix/bin/lull|" packaging/lull.service >"$root/lib/systemd/system/lull.service"
(cd "$share" && find . -type f) | while read -r file; do
	mkdir -p "$root/share/${file%/*}"
	install -m 644 "$share/$file" "$root/share/$file"
done
