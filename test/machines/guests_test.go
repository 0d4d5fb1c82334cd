//go:build linux && long

package machines

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/guest"
	"lull/test/lab/need"
)

// With -artifacts, these two keep their recordings, of which testdata has some.

func TestLongTwoKernelsAreJoined(t *testing.T) {
	dir := recordInGuests(t, "attach", 9*time.Second)
	for _, route := range []string{"direct", "nat"} {
		t.Run(route, func(t *testing.T) { judgeFiles(t, dir+"/"+route, true) })
	}
}

// The daemons have their usual budget, so much of what they see is in windows.
func TestLongADaemonAsksItsPeer(t *testing.T) {
	dir := recordInGuests(t, "daemon", 18*time.Second)
	for fault := range faults {
		t.Run(fault, func(t *testing.T) { judgeDiff(t, fault, lab.Run(t, "cat", dir+"/daemon-"+fault+".json")) })
	}
	t.Run("second client", func(t *testing.T) {
		var report analyze.Report
		must(t, json.Unmarshal([]byte(lab.Run(t, "cat", dir+"/second.json")), &report))
		first := report.Roots[0]
		if t.Logf("%.0f%% %s", 100*first.Share, first.Text); strings.Join(first.Chain, " ") != "sql@web1 postgres@db1" || first.Cause != cause.Sleep {
			t.Error("the first root is not its pg_sleep")
		}
	})
}

// cut stores each fault's part of the two recordings. The database's begins sooner and ends later, as that of a peer does.
func cut(t *testing.T, dir string, length time.Duration) {
	for host, c := range map[string]struct{ lead, margin time.Duration }{"web1": {}, "db1": {clockLead, time.Second}} {
		whole, err := recording.ReadFile(dir + "/" + host + ".lull")
		must(t, err)
		for line := range strings.Lines(lab.Run(t, "cat", dir+"/marks")) {
			var name string
			var at int64
			_, err := fmt.Sscan(line, &name, &at)
			must(t, err)
			from := time.Unix(at, 0).Add(c.lead).Sub(whole.Runs[0].Started)
			part := whole.Runs[0].Window(from-c.margin, from+length+c.margin)
			must(t, recording.WriteFile(dir+"/"+name+"-"+host+".lull", &recording.Recording{Runs: []*recording.Run{part}}))
		}
	}
}

// recordInGuests boots two guests, whose network cards are the ends of one Unix socket, and returns the folder of their recordings.
func recordInGuests(t *testing.T, recorder string, length time.Duration) string {
	env := []string{"RECORDER=" + recorder, fmt.Sprint("LENGTH=", length.Seconds())}
	dir, out := lab.Dir(t), t.ArtifactDir()
	self, err := os.Executable()
	must(t, err)
	lab.Run(t, "openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=lull", "-addext", "subjectAltName=DNS:lull", "-out", dir+"/cert.pem", "-keyout", dir+"/key.pem")
	options := func(name, other string) guest.Options {
		lab.Run(t, "truncate", "-s", "64M", dir+"/"+name+".tar")
		links := ""
		for program := range programs {
			links += fmt.Sprintf("ln /usr/bin/%s /usr/bin/%s\n", filepath.Base(self), program)
		}
		files := map[string]string{"cert.pem": dir + "/cert.pem", "key.pem": dir + "/key.pem"}
		for _, file := range []string{"functions.sh", "nginx.conf", name + ".sh"} {
			files[file] = "guest/" + file
		}
		return guest.Options{
			Script: links + "sh " + name + ".sh || { cat /tmp/log; exit 1; }", Files: files, Env: env, CPUs: 1, Timeout: 12 * time.Minute,
			Programs: []string{lab.Binary(t), self}, Modules: []string{"virtio_pci", "virtio_blk", "virtio_net"},
			QEMU: []string{
				"-device", "virtio-net-pci,netdev=n,romfile=,mac=52:54:00:00:00:0" + fmt.Sprint(len(name)),
				"-netdev", fmt.Sprintf("dgram,id=n,local.type=unix,local.path=%s/%s,remote.type=unix,remote.path=%[1]s/%[3]s", dir, name, other),
				"-drive", "file=" + dir + "/" + name + ".tar,format=raw,if=virtio",
			},
		}
	}
	web, db := options("web", "db"), options("db", "web")
	web.Programs, web.Modules = append(web.Programs, "nginx", "nft"), append(web.Modules, "crc32c_generic", "nft_chain_nat", "nft_nat", "nft_ct")
	addPostgres(t, &db, dir)
	if testing.Verbose() {
		web.Stream, db.Stream = t.Output(), t.Output()
	}

	ended := make(chan error, 2)
	for _, options := range []guest.Options{web, db} {
		go func() {
			result, err := guest.Boot(t.Context(), "6.12-net", options)
			if err == nil && result.Status != 0 {
				err = fmt.Errorf("exit status %d:\n%s", result.Status, result.Output)
			}
			ended <- err
		}()
	}
	for range 2 {
		err := <-ended
		if errors.Is(err, guest.ErrMissing) {
			need.Missing(t, err.Error())
		}
		must(t, err)
	}
	for _, name := range []string{"web", "db"} {
		lab.Run(t, "tar", "-C", out, "-xf", dir+"/"+name+".tar")
	}
	cut(t, out, length)
	return out
}

// addPostgres gives a guest the server, and a second disk with its data.
func addPostgres(t *testing.T, db *guest.Options, dir string) {
	need.Root(t)
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin") // the pattern is valid
	if len(found) == 0 {
		need.Missing(t, "needs Debian's postgresql")
	}
	bin, home, data := found[0], filepath.Dir(found[0]), dir+"/disk/data"
	lab.Run(t, "sh", "-ec", fmt.Sprintf(`cd /; install -d -o nobody %[2]s
		as="setpriv --reuid=65534 --regid=65534 --clear-groups"
		$as %[1]s/initdb --no-sync --no-locale -A trust -U lull %[2]s
		echo 'create table hot as select generate_series(0, %[3]d) id, 0 n;' | $as %[1]s/postgres --single -F -D %[2]s postgres
		echo 'host all all 10.0.0.0/24 trust' >%[2]s/pg_hba.conf
		printf '%%s\n' "listen_addresses = '10.0.0.2'" "unix_socket_directories = ''" shared_buffers=16MB dynamic_shared_memory_type=mmap jit=off autovacuum=off >%[2]s/postgresql.conf
		mkfs.ext4 -q -E lazy_itable_init=0 -d %[4]s/disk %[4]s/disk.img 256M`, bin, data, clients-1, dir))
	zones := filepath.Join("/usr/share/postgresql", filepath.Base(home), "timezonesets")
	db.Files[zones], db.Env = zones, append([]string{"PG_LIB=" + home + "/lib"}, db.Env...)
	db.Programs, db.Modules = append(db.Programs, bin+"/postgres", "setpriv", "tc"), append(db.Modules, "sch_netem")
	db.QEMU = append(db.QEMU, "-drive", "file="+dir+"/disk.img,format=raw,if=virtio,cache=unsafe")
}
