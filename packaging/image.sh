#!/bin/sh
# Usage: image.sh LULL COPYRIGHT ARCH NAME:TAG OUT
# Writes a container image with Lull and no shell. CA_BUNDLE names the certificates that it trusts.
set -eu
umask 022
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

install -D -m 755 "$1" "$root/usr/bin/lull"
install -D -m 644 "$2" "$root/usr/share/doc/lull/copyright"
install -D -m 644 "${CA_BUNDLE:-/etc/ssl/certs/ca-certificates.crt}" "$root/etc/ssl/certs/ca-certificates.crt"
echo 'root:x:0:0::/tmp:/nonexistent' >"$root/etc/passwd"
install -d -m 1777 "$root/tmp"
"$(dirname "$0")/oci.sh" "$root" "$3" "$4" /usr/bin/lull "$5"
