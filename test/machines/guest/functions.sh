# What both guests do. The web guest calls these in the other through `tell`.

await() {
	for _ in $(seq 400); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.3
	done
	echo "waited in vain for: $*"
	cat /tmp/log
	return 1
}

# in_group NAME COMMAND... starts a command in a cgroup.
in_group() {
	mkdir -p "/sys/fs/cgroup/$1"
	sh -c 'echo $$ >"/sys/fs/cgroup/$0/cgroup.procs"; exec "$@"' "$@" >>/tmp/log 2>&1 &
}

# These two return once recording has begun, which takes an emulated kernel long.
attach() {
	in_group recorder lull attach -q --cgroup /sys/fs/cgroup/service --budget 100 --sample-rate 19 -o "/tmp/out/$(hostname).lull"
	await test -s "/tmp/out/$(hostname).lull"
}
daemon() {
	in_group recorder lull daemon --state-dir /tmp/state "$@"
	await grep -q '"message":"ready"' /tmp/log
}

# end_group NAME SIGNAL ends what in_group started.
end_group() {
	kill "-$2" $(cat "/sys/fs/cgroup/$1/cgroup.procs")
	await grep -q 'populated 0' "/sys/fs/cgroup/$1/cgroup.events"
}

hand_over() {
	tar -C /tmp/out -cf /dev/vda .
	sync
}

healthy_on() { :; }
healthy_off() { :; }

disk_on() { echo "$(cat /sys/block/vdb/dev) wiops=6" >/sys/fs/cgroup/service/io.max; }
disk_off() { echo "$(cat /sys/block/vdb/dev) wiops=100000" >/sys/fs/cgroup/service/io.max; }

lock_on() { in_group holder sql 10.0.0.2:5432 1 1h 'begin; update hot set n = 0'; }
lock_off() { end_group holder KILL; }

# The connections are older than the delay, so TCP's shortest round trip does not show it.
wire_on() { /usr/bin/tc qdisc add dev eth0 root netem delay 500ms; }
wire_off() { /usr/bin/tc qdisc del dev eth0 root; }
