#!/bin/sh
# Usage: package.sh LULL SHARE ARCH VERSION
# Writes a .deb and a tarball to dist/. $NFPM may name an nfpm that is already built.
set -eu
lull=$1 share=$2
export ARCH="$3" VERSION="$4"
STAGE=$(mktemp -d)
export STAGE
trap 'rm -rf "$STAGE"' EXIT
mkdir -p dist

name=lull-$VERSION-linux-$ARCH
packaging/install.sh "$lull" "$share" "$STAGE" /usr/local
mv "$STAGE/usr/local" "$STAGE/$name"
tar -C "$STAGE" --owner=0 --group=0 --numeric-owner --sort=name -czf "dist/$name.tar.gz" "$name"

packaging/install.sh "$lull" "$share" "$STAGE" /usr
# Debian's zsh searches another folder than upstream's.
mv "$STAGE/usr/share/zsh/site-functions" "$STAGE/usr/share/zsh/vendor-completions"
${NFPM:-${GO:-go} run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0} \
	package --config packaging/nfpm.yaml --packager deb --target "dist/lull_${VERSION}_$ARCH.deb"
