#!/bin/busybox sh
# The guest's first process. output_port comes from the kernel's command line.
export PATH=/usr/bin:/bin HOME=/root LULL_GUEST=1
/bin/busybox --install -s /bin
ln -s /bin/busybox /sbin/modprobe
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tracefs trace /sys/kernel/tracing
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t tmpfs tmp /tmp
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
chmod 1777 /var/tmp
echo '+cpu +cpuset +io +memory +pids' >/sys/fs/cgroup/cgroup.subtree_control
ip link set lo up

# The pipe hides the terminal from the script.
mkfifo /guest/output
exec 3<>"/dev/$output_port"
stty raw -echo 115200 <&3
cat /guest/output >&3 &
relay=$!

if sh -e /guest/modules; then
	cd /work && sh /guest/script </dev/null >/guest/output 2>&1 3>&-
	status=$?
	# Whatever the script left running would hold the pipe open.
	for process in /proc/[0-9]*; do
		case ${process#/proc/} in
		1 | "$relay") ;;
		*) kill -9 "${process#/proc/}" 2>/dev/null ;;
		esac
	done
	wait "$relay"
	stty raw <&3 # waits until the port has sent everything
	echo "<2>lull-guest: exit $status" >/dev/kmsg
fi
reboot -nf
