#!/bin/sh
# Unpacks Debian's cloud kernels for the QEMU guests into the user's cache.
# Needs apt's package lists, dpkg-deb, xz and depmod, and no privilege.
# A kernel that is already there is kept: remove its folder to get a newer one.
set -eu
PATH=$PATH:/usr/sbin:/sbin
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lull/kernels
mkdir -p "$cache"

fetch() {
	series=$1
	[ -d "$cache/$series" ] && return
	package=$(apt-cache pkgnames "linux-image-$series." | grep -E -- '-cloud-amd64(-unsigned)?$' | sort -V | tail -n 1)
	if [ -z "$package" ]; then
		echo "apt knows no $series cloud kernel: it needs the lists of Debian 12 and its security updates (apt-get update)" >&2
		exit 1
	fi
	work=$(mktemp -d "$cache/.$series.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package"
	dpkg-deb -x ./*.deb root
	[ -d root/lib ] || mv root/usr/lib root/lib
	release=$(basename root/lib/modules/*)
	modules=root/lib/modules/$release
	# The guests have no network, and busybox loads plain modules fastest.
	rm -rf "$modules/kernel/net" "$modules/kernel/drivers/net" "$modules/kernel/drivers/infiniband"
	find "$modules" -name '*.ko.xz' -exec unxz {} +
	depmod -b root "$release"
	mkdir kernel
	mv "root/boot/vmlinuz-$release" kernel/vmlinuz
	mv "root/boot/config-$release" kernel/config
	mv "$modules" kernel/modules
	echo "$release" >kernel/release
	mv -T kernel "$cache/$series" || [ -d "$cache/$series" ]
	echo "$series: $package"
}

for series in 6.1 6.12; do
	(fetch "$series")
done
