#!/bin/busybox sh
# Takes the place of the guest's first process, and has systemd run the script as a service.
/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
ln -s /bin/busybox /sbin/modprobe
mkdir -p /etc/systemd/system/multi-user.target.wants /etc/default /var/lib/dpkg/updates /var/lib/dpkg/info /var/log
: >/var/lib/dpkg/status
chmod 1777 /tmp /var/tmp
printf 'ID=debian\n' >/etc/os-release
: >/etc/machine-id
cat >/guest/run <<END
export PATH=/usr/bin:/bin:/sbin HOME=/root LULL_GUEST=1
exec 3<>/dev/$output_port
stty raw -echo 115200 <&3
cd /work && sh /guest/script </dev/null >&3 2>&1 3>&-
status=\$?
stty raw <&3
echo "<2>lull-guest: exit \$status" >/dev/kmsg
busybox reboot -nf
END
printf '[Service]\nExecStart=/bin/sh /guest/run\n' >/etc/systemd/system/tests.service
ln -s ../tests.service /etc/systemd/system/multi-user.target.wants/
mkdir -p /lib/systemd /etc/systemd/system/sysinit.target.wants
chmod 644 /usr/lib/systemd/system/*
ln -s /usr/lib/systemd/system/systemd-journald.service /etc/systemd/system/sysinit.target.wants/
ln -s /usr/bin/systemd-journald /lib/systemd/
exec /usr/bin/systemd --unit=multi-user.target --show-status=no --log-target=journal
