#!/bin/sh
# Usage: demo.sh LULL
# Records a healthy and a slowed dd on a temporary file, and prints the diagnosis. Needs no privilege.
set -eu
lull=$(realpath "$(command -v "$1")")

# Prints the first writable folder that is on a disk, or else the first that is writable.
choose_folder() {
	in_memory=
	for folder in ${TMPDIR:+"$TMPDIR"} /var/tmp . /tmp; do
		[ -d "$folder" ] && [ -w "$folder" ] || continue
		if on_disk "$folder"; then
			echo "$folder"
			return
		fi
		: "${in_memory:=$folder}"
	done
	echo "${in_memory:-/tmp}"
}

on_disk() {
	case $(stat -f -c %T "$1") in tmpfs | ramfs) return 1 ;; esac
}

# Prints how many MiB dd moves in about two seconds with these operands, from 1 to 256.
size_for() {
	start=$(date +%s%N)
	dd "$@" bs=4k count=256 status=none
	size=$((2000000000 / ($(date +%s%N) - start + 1)))
	echo $((size < 1 ? 1 : size > 256 ? 256 : size))
}

record() {
	name=$1
	shift
	echo "\$ lull run -o $name.lull -- dd $*"
	"$lull" run --quiet -o "$name.lull" -- dd "$@" status=none
}

work=$(mktemp -d "$(realpath "$(choose_folder)")/lull-demo.XXXXXX")
trap 'cd / && rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
cd "$work"

if ! on_disk .; then
	echo "No disk is writable here, so both runs read a file in memory: 64 KiB at a time, then 32 bytes."
	dd if=/dev/urandom of=data bs=1M count=32 status=none
	record good if=data of=/dev/null bs=64k
	record bad if=data of=/dev/null bs=32
elif dd if=/dev/urandom of=data bs=1M count=1 oflag=direct conv=fsync status=none 2>/dev/null; then
	size=$(size_for if=data of=/dev/null iflag=direct)
	dd if=/dev/urandom of=data bs=1M count="$size" iflag=fullblock oflag=direct conv=fsync status=none
	echo "Both runs read $size MiB from the disk: 1 MiB at a time, then 4 KiB."
	record good if=data of=/dev/null iflag=direct bs=1M
	record bad if=data of=/dev/null iflag=direct bs=4k
else
	size=$(size_for if=/dev/zero of=data oflag=dsync)
	echo "Both runs write $size MiB: with one wait for the disk, then with one for each 4 KiB."
	record good if=/dev/zero of=first bs=4k count=$((size * 256)) conv=fsync
	record bad if=/dev/zero of=second bs=4k count=$((size * 256)) oflag=dsync
fi

echo "\$ lull diff good.lull bad.lull"
echo
"$lull" diff good.lull bad.lull
