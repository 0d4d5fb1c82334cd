#!/bin/sh
# Usage: demo.sh LULL
# Records a healthy and a slowed dd on a temporary file, and prints the diagnosis. Needs no privilege.
set -eu
lull=$1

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

# Prints how many blocks dd moves in about a second with these operands, from 64 to $1.
blocks_in_a_second() {
	most=$1 count=64
	shift
	start=$(date +%s%N)
	dd "$@" count=$count status=none
	count=$((count * 1000000000 / ($(date +%s%N) - start + 1)))
	echo $((count < 64 ? 64 : count > most ? most : count))
}

record() {
	name=$1
	shift
	echo "\$ lull run -o $name.lull -- dd $*"
	"$lull" run --quiet -o "$work/$name.lull" -- dd "$@" status=none
}

work=$(mktemp -d "$(choose_folder)/lull-demo.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
data=$work/data

if ! on_disk "$work"; then
	echo "No disk is writable here, so the slowed run reads cached data in tiny pieces."
	dd if=/dev/urandom of="$data" bs=1M count=32 status=none
	record good if="$data" of=/dev/null bs=64k
	record bad if="$data" of=/dev/null bs=32
elif dd if=/dev/urandom of="$data" bs=1M count=256 oflag=direct conv=fsync status=none 2>/dev/null; then
	echo "The healthy run reads from the disk 4 MiB at a time, and the slowed one 4 KiB."
	record good if="$data" of=/dev/null iflag=direct bs=4M
	set -- if="$data" of=/dev/null iflag=direct bs=4k
	record bad "$@" count="$(blocks_in_a_second 65536 "$@")"
else
	echo "Direct I/O does not work here, so the slowed run waits for the disk after each small write."
	record good if=/dev/zero of="$data" conv=fsync bs=1M count=64
	rm "$data"
	set -- if=/dev/zero of="$data" oflag=dsync bs=4k
	record bad "$@" count="$(blocks_in_a_second 16384 "$@")"
fi

echo "\$ lull diff good.lull bad.lull"
echo
"$lull" diff "$work/good.lull" "$work/bad.lull"
