//go:build linux && long

package cases

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/daemon/api"
	"lull/test/daemontest"
	"lull/test/lab"
	"lull/test/lab/need"
)

// A service is a real server under its own benchmark, with a fault that can be turned on.
type service struct {
	name string
	// start returns the server's process and its client's command, which is to run for about a number of seconds.
	start func(t *testing.T, slow bool) (pid int, client func(seconds int) []string)
	// rate and count find the client's own figures.
	rate, count string
	// The first root must have one of causes, and match root.
	causes []cause.Cause
	root   string
}

const (
	pgbenchRate  = `tps = ([\d.]+)`
	pgbenchCount = `actually processed: (\d+)`
)

func TestLongServers(t *testing.T) {
	pg := newPostgres(t)
	for _, s := range []service{
		{"synchronous-commit", pg.committing, pgbenchRate, pgbenchCount, anyOf(cause.Sync), "postgres"},
		{"cold-buffers", pg.cold, pgbenchRate, pgbenchCount, anyOf(cause.Read), "postgres"},
		// What the lock's holder does meanwhile is its commit.
		{"hot-row", pg.contended, pgbenchRate, pgbenchCount, anyOf(cause.Sync), "holds a lock"},
		// The child that saves changes only its command line, so the kernel still calls it redis-server.
		{"bgsave", redisSaving, `([\d.]+) requests per second`, `(\d+) requests completed`, anyOf(cause.RunQueue), "other threads or processes of redis-server"},
		{"nginx", nginxUnderAQuota, `Requests/sec: +([\d.]+)`, `(\d+) requests in`, anyOf(cause.Quota), "nginx"},
	} {
		for _, from := range []string{"server", "client"} {
			t.Run(s.name+"/"+from, func(t *testing.T) { s.check(t, from) })
		}
	}
}

func (s service) check(t *testing.T, from string) {
	dir := t.ArtifactDir()
	var rates, counts [2]float64
	for n, side := range []string{"good", "bad"} {
		if !t.Run(side, func(t *testing.T) {
			said := s.record(t, filepath.Join(dir, side+".lull"), from, n == 1)
			rates[n], counts[n] = figure(t, s.rate, said), figure(t, s.count, said)
		}) {
			t.FailNow()
		}
	}
	diff := compare(t, dir+"/good.lull", dir+"/bad.lull")
	t.Logf("RESULT the client saw %.0f -> %.0f (%+.0f%%) and Lull %+.0f%%; %s", rates[0], rates[1], 100*(rates[1]/rates[0]-1), 100*diff.ThroughputChange, diff.Roots[0].Text)
	if diff.Verdict != analyze.Slower || diff.New.Work.Source != "requests" {
		t.Fatalf("the verdict is %s, by %s", diff.Verdict, diff.New.Work.Source)
	}
	near(t, "the change", diff.ThroughputChange, rates[1]/rates[0]-1, 0.10)
	for n, side := range []*analyze.Report{diff.Base, diff.New} {
		t.Logf("RESULT the client counted %.0f and Lull %.0f", counts[n], side.Work.Amount)
		near(t, "the count", side.Work.Amount, counts[n], 0.02*counts[n])
	}
	if root := diff.Roots[0]; !slices.Contains(s.causes, root.Cause) || !regexp.MustCompile(s.root).MatchString(root.Text) {
		t.Errorf("the first root is %s: %s", root.Cause, root.Text)
	}
}

// record returns what the client printed. From the server's side, Lull is attached for just as long as the client runs.
func (s service) record(t *testing.T, path, from string, slow bool) string {
	pid, client := s.start(t, slow)
	if from == "client" {
		return record(t, path, words("run", "--"), client(4))
	}
	attach := exec.Command(lab.Binary(t), "attach", "-q", "--pid", fmt.Sprint(pid), "-o", path)
	must(t, attach.Start())
	defer func() { must(t, attach.Process.Signal(os.Interrupt)); must(t, attach.Wait()) }()
	await(t, "the first slice", func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	})
	return lab.Run(t, client(4)...)
}

func figure(t *testing.T, pattern, text string) float64 {
	t.Helper()
	all := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if all == nil {
		t.Fatalf("no %s in %s", pattern, text)
	}
	value, err := strconv.ParseFloat(all[len(all)-1][1], 64)
	must(t, err)
	return value
}

func (pg *postgres) load(t *testing.T, dir, sql string, clients int) func(int) []string {
	script := write(t, filepath.Join(lab.Dir(t), "script.sql"), sql+"\n")
	return func(seconds int) []string {
		return command(t, "%s/pgbench -n -h %s -U lull -f %s -c %d -T %d postgres", pg.bin, dir, script, clients, seconds)
	}
}

func (pg *postgres) sql(dir, statement string) []string {
	return words(pg.bin+"/psql", "-qAt", "-h", dir, "-U", "lull", "-c", statement, "postgres")
}

func (pg *postgres) committing(t *testing.T, slow bool) (int, func(int) []string) {
	dir, pid := pg.serve(t, lab.Disk(t, "ext4"), slow)
	return pid, pg.load(t, dir, "insert into t values (1, 'x');", 1)
}

func (pg *postgres) contended(t *testing.T, slow bool) (int, func(int) []string) {
	dir, pid := pg.serve(t, lab.Disk(t, "ext4"), true)
	return pid, pg.load(t, dir, fmt.Sprintf("update hot set n = n + 1 where id = %s;", pick(slow, ":client_id", "0")), 8)
}

// cold reads rows at random from a table that its buffers hold, or from a cold one through tiny buffers.
func (pg *postgres) cold(t *testing.T, slow bool) (int, func(int) []string) {
	disk := lab.Disk(t, "ext4")
	dir, start := pg.server(t, disk, false)
	fill := write(t, filepath.Join(lab.Dir(t), "fill.sql"), "create unlogged table big as select generate_series(1, 400000) id, repeat('x', 1000) s;\ncreate index on big(id);\nvacuum freeze big;\n")
	lab.Run(t, shell("%s %s/postgres --single -F -D %s postgres <%s", asNobody, pg.bin, dir, fill)...)
	remount(t, disk)
	argv := strings.Fields(start + " -c autovacuum=off -c shared_buffers=" + pick(slow, "512MB", "1MB"))
	pid := pg.start(t, dir, argv)
	if !slow {
		lab.Run(t, pg.sql(dir, "select count(s) from big")...)
	}
	return pid, pg.load(t, dir, "\\set id random(1, 400000)\nselect length(s) from big where id = :id;", 1)
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	must(t, err)
	return port
}

func awaitPort(t *testing.T, port string) {
	await(t, "port "+port, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
}

// redisSaving has a server on one CPU, which its snapshots share.
func redisSaving(t *testing.T, slow bool) (int, func(int) []string) {
	port := freePort(t)
	server := command(t, "taskset -c 0 redis-server --bind 127.0.0.1 --port %s --dir %s --enable-debug-command local", port, lab.Disk(t, "ext4").Mount)
	pid := lab.Neighbour(t, "sh", urgently(append(server, "--save", "")...)...)
	awaitPort(t, port)
	lab.Run(t, "redis-cli", "-p", port, "debug", "populate", "2000000")
	if slow {
		lab.Neighbour(t, "redis-cli", "redis-cli", "-p", port, "-r", "-1", "-i", "0.05", "bgsave")
	}
	return pid, func(seconds int) []string {
		return command(t, "taskset -c 1 redis-benchmark -p %s -t set -n %d", port, 50_000*seconds)
	}
}

func nginxUnderAQuota(t *testing.T, slow bool) (int, func(int) []string) {
	port, dir := freePort(t), lab.Dir(t)
	write(t, dir+"/index.html", strings.Repeat("lull", 1000))
	config := write(t, dir+"/nginx.conf", fmt.Sprintf("daemon off; master_process off; pid %s/pid; events {} http { access_log off; server { listen 127.0.0.1:%s; root %[1]s; } }", dir, port))
	argv := command(t, "nginx -e stderr -p %s -c %s", dir, config)
	if slow {
		group := lab.Cgroup(t, "cpu")
		group.LimitCPU(0.3)
		argv = group.Inside(argv...)
	}
	pid := lab.Neighbour(t, "sh", urgently(argv...)...)
	awaitPort(t, port)
	return pid, func(seconds int) []string {
		return command(t, "wrk -t1 -c16 -d%ds http://127.0.0.1:%s/", seconds, port)
	}
}

func TestLongALockedTableIsAnIncident(t *testing.T) {
	need.Root(t)
	pg := newPostgres(t)
	dir, _ := pg.serve(t, lab.Disk(t, "ext4"), false)
	lab.Run(t, "sync", "-f", dir)
	neighbour(t, "pgbench", pg.load(t, dir, "select n from hot where id = :client_id;", 4)(120)...)
	d := daemontest.New(t, "targets: [{name: db, process: postgres}]\nincidents: {programs: 0}\n").Start()
	defer func() { t.Log(d.Log()) }()
	d.Await("a baseline", func() bool {
		return strings.Contains(d.Lull("targets"), "requests/s") && daemontest.Get[[]api.Target](d, "targets")[1].Judged().Baseline > 0
	})
	time.Sleep(10 * time.Second)
	lab.Run(t, pg.sql(dir, "begin; lock table hot; select pg_sleep(19); commit")...)
	var incidents []api.Incident
	d.Await("the incident's end", func() bool {
		incidents = daemontest.Get[[]api.Incident](d, "incidents")
		return len(incidents) > 0 && incidents[0].Outcome != ""
	})
	t.Log(d.Lull("incidents"))
	if found := incidents[0]; len(incidents) != 1 || found.Diff == nil || found.Diff.ThroughputChange > -0.9 || !strings.Contains(found.Diff.Roots[0].Text, "holds a lock") {
		t.Errorf("the incidents are %+v", incidents)
	}
}
