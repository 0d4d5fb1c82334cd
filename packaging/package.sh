#!/bin/sh
# Usage: package.sh LULL SHARE ARCH VERSION
# Writes a .deb and a tarball to dist/.
set -eu
umask 022
lull=$1 share=$2
ARCH=$3 VERSION=$4
STAGE=$(mktemp -d)
trap 'rm -rf "$STAGE"' EXIT
mkdir -p dist

name=lull-$VERSION-linux-$ARCH
packaging/install.sh "$lull" "$share" "$STAGE" /usr/local
mv "$STAGE/usr/local" "$STAGE/$name"
tar -C "$STAGE" --owner=0 --group=0 --numeric-owner --sort=name -czf "dist/$name.tar.gz" "$name"

packaging/install.sh "$lull" "$share" "$STAGE" /usr
# Debian's zsh searches another folder than upstream's.
mv "$STAGE/usr/share/zsh/site-functions" "$STAGE/usr/share/zsh/vendor-completions"
rm -r "${STAGE:?}/$name"
size=$(du -sk "$STAGE" | cut -f1)
chmod 755 "$STAGE"
install -D -m 755 -t "$STAGE/DEBIAN" packaging/postinst packaging/prerm
(cd "$STAGE" && find usr -type f -exec md5sum {} + | sort -k 2) >"$STAGE/DEBIAN/md5sums"
cat >"$STAGE/DEBIAN/control" <<END
Package: lull
Version: $VERSION
Architecture: $ARCH
Section: admin
Priority: optional
Maintainer: The Lull project
Installed-Size: $size
Description: explain where the throughput of an I/O workload went
 Lull runs or watches a workload, attributes lost throughput to idle time,
 copy routines, getpages paths and other causes, and writes pprof profiles.
END
dpkg-deb --root-owner-group -Zgzip --build "$STAGE" "dist/lull_${VERSION}_$ARCH.deb"
