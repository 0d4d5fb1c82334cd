#!/bin/sh
# Usage: guest-kernels.sh [NAME...]
# Unpacks Debian's cloud kernels for the QEMU guests into the user's cache: 5.10, 6.1 and 6.12, or those named, such as 6.1-arm64.
# One such as 6.12-net keeps its network drivers.
# Needs apt's package lists, dpkg-deb, xz and depmod, and no privilege.
# A kernel that is already there is kept: remove its folder to get a newer one.
set -eu
PATH=$PATH:/usr/sbin:/sbin
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lull/kernels
mkdir -p "$cache"

# use_suite SUITE ARCHITECTURE gives apt lists of its own in the current folder, from the machine's Debian mirror.
use_suite() {
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | head -n 1)
	mkdir -p lists/partial
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages] $mirror $1 main" >sources.list
	apt="$apt -o Dir::Etc::SourceList=$PWD/sources.list -o Dir::Etc::SourceParts=- -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD"
	apt="$apt -o Dir::State::Status=/dev/null -o APT::Architecture=$2 -o APT::Architectures=$2"
	apt-get $apt update
}

fetch() {
	name=$1 series=${1%-*} architecture=amd64
	[ -d "$cache/$name" ] && return
	work=$(mktemp -d "$cache/.$name.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	mkdir kernel
	apt="-q=2 -o APT::Sandbox::User=$(id -un)"
	case $name in
	5.10) use_suite bullseye amd64 ;;
	*-arm64)
		architecture=arm64
		use_suite bookworm arm64
		apt-get $apt download busybox-static
		;;
	esac
	package=$(apt-cache $apt pkgnames "linux-image-$series." | grep -E -- "-cloud-$architecture(-unsigned)?\$" | sort -V | tail -n 1)
	if [ -z "$package" ]; then
		echo "apt knows no $name cloud kernel: it needs the lists of Debian 12 and its security updates (apt-get update)" >&2
		exit 1
	fi
	apt-get $apt download "$package"
	for archive in ./*.deb; do
		dpkg-deb -x "$archive" root
	done
	[ -d root/lib ] || mv root/usr/lib root/lib
	release=$(basename root/lib/modules/*)
	modules=root/lib/modules/$release
	# Most guests have no network but NFS on their loopback, and busybox loads plain modules fastest.
	if [ "$name" != "$series-net" ]; then
		find "$modules/kernel/net" -mindepth 1 -maxdepth 1 ! -name sunrpc ! -name dns_resolver -exec rm -rf {} +
		rm -rf "$modules/kernel/drivers/net" "$modules/kernel/drivers/infiniband"
	fi
	find "$modules" -name '*.ko.xz' -exec unxz {} +
	depmod -b root "$release"
	mv "root/boot/vmlinuz-$release" kernel/vmlinuz
	mv "root/boot/config-$release" kernel/config
	mv "$modules" kernel/modules
	[ $architecture = amd64 ] || mv root/bin/busybox kernel/busybox
	echo "$release" >kernel/release
	mv -T kernel "$cache/$name" || [ -d "$cache/$name" ]
	echo "$name: $package"
}

[ $# -gt 0 ] || set -- 5.10 6.1 6.12
for name; do
	(fetch "$name")
done
