//go:build linux

package cases

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lull/analyze/cause"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestPostgreSQL(t *testing.T) {
	pg := newPostgres(t)
	judge(t, []slowdown{
		{name: "client", stage: pg.clientAlone, top: anyOf(cause.Network), chain: words("pgbench", "postgres"), ends: anyOf(cause.Sync), says: words("bottleneck:", "postgres")},
		{name: "hot-row", stage: pg.hotRow, work: "1ops", top: anyOf(cause.Network), chain: words("pgbench", "postgres"), ends: anyOf(cause.Sleep), says: words("holds a lock")},
		{name: "client-and-server", long: true, stage: pg.clientAndServer, work: "1ops", top: commit},
		{name: "attached", stage: pg.attached, attach: true, top: anyOf(cause.IOLimit), says: words("limit:")},
	})
}

// A postgres is a cluster to copy from. Its servers listen on a socket in their own folder, and nowhere else.
type postgres struct{ bin, template, insert string }

const nobody = 65534

// asNobody is needed since the server refuses to run as root.
var asNobody = fmt.Sprintf("env -C / setpriv --reuid=%d --regid=%[1]d --clear-groups", nobody)

func newPostgres(t *testing.T) *postgres {
	need.Root(t)
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	if len(found) == 0 {
		need.Missing(t, "needs Debian's postgresql")
	}
	dir := lab.Dir(t)
	must(t, os.Chown(dir, nobody, nobody))
	pg := &postgres{bin: filepath.Dir(found[0]), template: filepath.Join(dir, "data")}
	lab.Run(t, command(t, "%s %s/initdb --no-sync --no-locale --wal-segsize=4 -A trust -U lull %s", asNobody, pg.bin, pg.template)...)
	create := write(t, filepath.Join(dir, "create.sql"), "create table t(n int, s text);\ncreate table hot as select generate_series(0, 7) id, 0 n;\n")
	lab.Run(t, shell("%s %s/postgres --single -F -D %s postgres <%s", asNobody, pg.bin, pg.template, create)...)
	pg.insert = write(t, filepath.Join(dir, "insert.sql"), "insert into t values (1, repeat('x', 1000));\n")
	return pg
}

// server makes a cluster, and returns the command that serves it. The slow one flushes each commit.
func (pg *postgres) server(t *testing.T, disk *lab.Volume, slow bool) (dir, start string) {
	dir = filepath.Join(disk.Mount, "data")
	lab.Run(t, "cp", "-a", pg.template, dir)
	lab.Run(t, "sync", "-f", dir)
	return dir, fmt.Sprintf("%s %s/postgres -D %s -k %[3]s -c listen_addresses= -c shared_buffers=16MB -c shared_memory_type=mmap "+
		"-c dynamic_shared_memory_type=mmap -c log_min_messages=panic -c wal_sync_method=fsync -c synchronous_commit=%s", asNobody, pg.bin, dir, pick(slow, "off", "on"))
}

func (pg *postgres) ready(dir string) string {
	return fmt.Sprintf("%s/pg_isready -q -h %s -U lull -d postgres", pg.bin, dir)
}

func (pg *postgres) bench(dir, length string) string {
	return fmt.Sprintf("%s/pgbench -n -h %s -U lull -f %s %s postgres", pg.bin, dir, pg.insert, length)
}

func (pg *postgres) serve(t *testing.T, disk *lab.Volume, slow bool) (dir string, pid int) {
	dir, start := pg.server(t, disk, slow)
	return dir, pg.start(t, dir, strings.Fields(start))
}

func (pg *postgres) start(t *testing.T, dir string, server []string) (pid int) {
	pid = lab.Neighbour(t, "sh", urgently(server...)...)
	// Its children lead sessions of their own, so it must end them itself.
	t.Cleanup(func() { lab.Run(t, command(t, "%s %s/pg_ctl stop -D %s -m immediate", asNobody, pg.bin, dir)...) })
	ready := strings.Fields(pg.ready(dir))
	await(t, "postgres", func() bool { return exec.Command(ready[0], ready[1:]...).Run() == nil })
	return pid
}

func (pg *postgres) clientAlone(t *testing.T, slow bool) []string {
	dir, _ := pg.serve(t, lab.Disk(t, "ext4"), slow)
	return strings.Fields(pg.bench(dir, "-t 1200"))
}

// hotRow has eight clients hold a row each for a while, or all the same one.
func (pg *postgres) hotRow(t *testing.T, slow bool) []string {
	dir, _ := pg.serve(t, lab.Disk(t, "ext4"), false)
	script := write(t, filepath.Join(lab.Dir(t), "update.sql"),
		fmt.Sprintf("begin \\; update hot set n = n + 1 where id = %s \\; select pg_sleep(0.004) \\; commit;\n", pick(slow, ":client_id", "0")))
	return command(t, "%s/pgbench -n -h %s -U lull -f %s -c 8 -j 8 -t 40 postgres", pg.bin, dir, script)
}

func (pg *postgres) clientAndServer(t *testing.T, slow bool) []string {
	dir, start := pg.server(t, lab.Disk(t, "ext4"), slow)
	return shell(`%s & trap "kill -QUIT $!; wait" EXIT; timeout 60 sh -c 'until %s; do sleep 0.02; done'; %s`, start, pg.ready(dir), pg.bench(dir, "-t 2000"))
}

func (pg *postgres) attached(t *testing.T, slow bool) []string {
	disk := lab.Disk(t, "xfs")
	group := lab.Cgroup(t, "io").LimitIO(disk.Number, "wiops", pick[int64](slow, 1e6, 100))
	dir, pid := pg.serve(t, disk, true)
	group.Set("cgroup.procs", pid) // and with it the backends to come
	neighbour(t, "pgbench", strings.Fields(pg.bench(dir, "-T 60"))...)
	return words("--pid", fmt.Sprint(pid), "--duration", "1s")
}
