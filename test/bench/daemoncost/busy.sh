#!/bin/bash
# Records a busy machine for daemoncost -repeat: PostgreSQL, a saturated Redis, direct I/O and a script's short commands.
# Usage, as root: busy.sh STATE SECONDS
set -eu
state=$1 seconds=$2 lull=${LULL_BINARY:-bin/lull}
postgres=$(dirname "$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | tail -1)")
dir=$(mktemp -d -p /var/tmp)
trap 'kill -INT $(jobs -p) 2>/dev/null || true; wait; rm -rf "$dir"' EXIT
chown 65534 "$dir"
nobody=(env -C / setpriv --reuid=65534 --regid=65534 --clear-groups)
database=(-h "$dir" -U lull postgres)
port=$((20000 + $$ % 10000))

"${nobody[@]}" "$postgres/initdb" --no-sync --no-locale -A trust -U lull "$dir/cluster" >/dev/null
timeout -s INT $((seconds + 60)) "${nobody[@]}" "$postgres/postgres" -D "$dir/cluster" -k "$dir" -c listen_addresses= 2>/dev/null &
timeout $((seconds + 60)) redis-server --bind 127.0.0.1 --port $port --save '' --dir "$dir" >/dev/null &
redis=$!
for _ in $(seq 300); do "$postgres/pg_isready" -q -h "$dir" -U lull -d postgres && break || sleep 0.1; done
"$postgres/pgbench" -iq -s 3 "${database[@]}" 2>/dev/null
kill -0 $redis # the port was free

"$postgres/pgbench" -c 16 -R 300 -T "$seconds" "${database[@]}" >/dev/null 2>&1 &
timeout "$seconds" redis-benchmark -h 127.0.0.1 -p $port -q -n 2000000000 -c 20 incr n >/dev/null &
fio --name=files --filename="$dir/data" --size=32m --bs=16k --rw=randrw --direct=1 --rate_iops=200 --time_based --runtime="$seconds" >/dev/null &
timeout "$seconds" sh -c 'while sleep 0.3; do ls -R /usr/share/doc | gzip | wc -c; seq 10 | xargs -I{} grep -c {} /etc/passwd; done' >/dev/null 2>&1 &
timeout --preserve-status "$seconds" "$lull" daemon --state-dir "$state"
