set -e
. /work/functions.sh
hostname web1
mkdir -p /tmp/out
ip addr add 10.0.0.1/24 dev eth0
ip link set eth0 up
await tell true
tell

# As behind a Kubernetes service, neither end of these connections sees the other's address or port. All clients get one address.
ip addr add 10.0.0.3/24 dev eth0
nft -f - <<END
table ip nat {
	chain out { type nat hook output priority -100; ip daddr 10.0.0.99 tcp dport 6000 dnat to 10.0.0.2:5432; }
	chain post { type nat hook postrouting priority 100; ct status dnat ip protocol tcp snat to 10.0.0.3:20000-21000; }
}
END
in_group service nginx -e stderr -p /tmp -c /work/nginx.conf

# faults ROUTE ADDRESS SECONDS turns each on in turn, and notes when it began.
faults() {
	in_group service/app app "$2"
	await wget -qO- 127.0.0.1
	in_group users users
	sleep 15 # the recorders first read the programs' symbols, which takes most of an emulated CPU
	for fault in healthy disk lock wire; do
		tell ${fault}_on
		sleep $(($3 / 3))
		echo "$1-$fault $(($(date +%s) + 1))" | tee -a /tmp/out/marks
		sleep $(($3 + $3 / 3))
		tell ${fault}_off
	done
	end_group users KILL
	end_group service/app KILL
}

behind_nat() {
	in_group second sql 10.0.0.99:6000 8 1ms 'select pg_sleep(2)'
	faults "$1" 10.0.0.99:6000 "$2"
	end_group second KILL
}

if [ "$RECORDER" = attach ]; then
	tell attach &
	told=$!
	attach
	wait $told
	faults direct 10.0.0.2:5432 "$LENGTH"
	behind_nat nat "$LENGTH"
else
	tell daemon --listen 10.0.0.2:9655 --tls-cert /work/cert.pem --tls-key /work/key.pem &
	told=$!
	echo 'targets: [{name: service, cgroup: /sys/fs/cgroup/service}]' >/tmp/lull.yaml
	daemon --config /tmp/lull.yaml
	wait $told
	behind_nat daemon "$LENGTH"
	tell cat /tmp/state/token >/tmp/token
	asking="--json --state-dir /tmp/state --for ${LENGTH}s --peer https://10.0.0.2:9655 --peer-token /tmp/token --peer-ca /work/cert.pem --peer-name lull --peer-timeout 3m"
	while read -r name at; do
		at=$(date -d "@$at" '+%F %T')
		base=${base:-$at}
		[ "$at" = "$base" ] || lull diff $asking --unit /service --base-at "$base" --new-at "$at" >"/tmp/out/$name.json"
	done </tmp/out/marks
	lull report $asking --unit /second --at "$base" >/tmp/out/second.json
	tell lull daemon save --state-dir /tmp/state --last 5m -o /tmp/out/db1.lull
	lull daemon save --state-dir /tmp/state --last 5m --target service -o /tmp/out/web1.lull
fi
tell end_group recorder TERM
end_group recorder TERM
tell '(sleep 1; echo >/tmp/done) >/dev/null 2>&1 &'
hand_over
