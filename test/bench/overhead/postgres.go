//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

var pgbenchRate = regexp.MustCompile(`tps = (\d+)`)

// servePgbench takes the folder of the programs, that of the cluster, and the seconds. The server listens only on a socket in its folder.
const servePgbench = `set -e
as="setpriv --reuid=65534 --regid=65534 --clear-groups"; cd /
[ -e "$1/PG_VERSION" ] || $as "$0/initdb" --no-sync --no-locale -A trust -U lull "$1" >&2
$as "$0/postgres" -F -D "$1" -k "$1" -c listen_addresses= & trap 'kill -INT $!; wait' EXIT
timeout 60 sh -c 'until "$0/pg_isready" -q -h "$1" -U lull -d postgres; do sleep 0.05; done' "$0" "$1"
"$0/pgbench" -iq -s 4 -h "$1" -U lull postgres
"$0/pgbench" -c 4 -T "$2" -h "$1" -U lull postgres`

// postgres records Debian's server, which has no frame pointers, with its client.
func (b *bench) postgres() error {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pgbench") // the pattern is valid
	if len(found) == 0 {
		return errors.New("it needs Debian's postgresql")
	}
	const nobody = 65534
	cluster := filepath.Join(b.dir, "cluster")
	if err := errors.Join(os.Chmod(b.dir, 0o711), os.MkdirAll(cluster, 0o700), os.Chown(cluster, nobody, nobody)); err != nil {
		return err
	}
	workload := []string{"sh", "-c", servePgbench, filepath.Dir(found[0]), cluster, fmt.Sprint(max(1, int(b.runtime.Seconds())))}
	trials, err := b.slowdowns(percent("pgbench with postgres unwound: slowdown", ""), workload, pgbenchRate, lull)
	if err == nil {
		b.results.add(megabytes("pgbench with postgres unwound: peak memory", "100 MB"), lull.name, float64(trials[lull.name].peakMemory))
	}
	return err
}
