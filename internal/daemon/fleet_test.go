//go:build linux

package daemon_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"lull/internal/render/otlp"
	"lull/test/daemontest"
	"lull/test/lab"
	"lull/test/lab/need"
)

func example(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../packaging/examples/" + name)
	must(t, err)
	return string(text)
}

func parseProfile(t *testing.T, data string) *profile.Profile {
	t.Helper()
	p, err := profile.ParseData([]byte(data))
	must(t, err)
	return p
}

func TestPrometheusScrapesWithTheShippedFiles(t *testing.T) {
	t.Parallel()
	server, promtool := need.Program(t, "prometheus"), need.Program(t, "promtool")
	d := daemontest.New(t, "")
	// Each run but the first is far slower, so that the job has a verdict.
	d.Configure(daemontest.Quick + `jobs: [{name: nap, every: 1s, command: [sh, -c, "mkdir ran || sleep 2"], work: 1ops, dir: ` + d.Dir + `}]`)
	d.Start()
	config := strings.NewReplacer("127.0.0.1:9655", strings.TrimPrefix(d.URL, "http://"), "15s", "1s").Replace(example(t, "prometheus.yml"))
	for name, text := range map[string]string{"prometheus.yml": config, "alerts.yml": example(t, "alerts.yml"), "lull.token": d.Token + "\n"} {
		must(t, os.WriteFile(d.Dir+"/"+name, []byte(text), 0o600))
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	free.Close()
	background(t, server, "--config.file", d.Dir+"/prometheus.yml", "--storage.tsdb.path", d.Dir+"/tsdb", "--web.listen-address", free.Addr().String())
	lab.Run(t, promtool, "check", "config", d.Dir+"/prometheus.yml")
	lab.Run(t, promtool, "test", "rules", "testdata/alerts_test.yml")
	d.Await("a scrape", func() bool {
		response, err := http.Get("http://" + free.Addr().String() + "/-/ready")
		if err != nil {
			return false
		}
		response.Body.Close()
		_, body := ask(t, "GET", "http://"+free.Addr().String()+"/api/v1/query?query=lull_ledger_seconds_total", "")
		return strings.Contains(body, `"job":"lull","target":"machine"`)
	})

	var metrics string
	d.Await("every metric that the rules use", func() bool {
		metrics = read(t, d, "/metrics")
		names := regexp.MustCompile(`\b(lull|process)_\w+`).FindAllString(regexp.MustCompile(`record: .*`).ReplaceAllString(example(t, "alerts.yml"), ""), -1)
		return !slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(metrics, "# TYPE "+name+" ") })
	})
	lint := exec.Command(promtool, "check", "metrics")
	lint.Stdin = strings.NewReader(metrics)
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v: %s", err, output)
	}
}

func TestProfilesSuitPprofParcaAndPyroscope(t *testing.T) {
	t.Parallel()
	name := fmt.Sprint("spin", os.Getpid())
	d := daemontest.New(t, daemontest.Quick+"targets: [{name: busy, process: "+name+"}, {name: gone, cgroup: /no/such/group}]")
	must(t, os.Symlink("/bin/sh", d.Dir+"/"+name))
	background(t, d.Dir+"/"+name, "-c", "while :; do i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done; sleep 0.1; done", secret)
	d.Start()
	scraped := example(t, "parca.yaml") + example(t, "config.alloy")
	for kind, wantTypes := range map[string]string{"wall": "wall cpu ready idle", "cpu": "cpu", "idle": "idle"} {
		wantText(t, scraped, "/pprof/"+kind)
		top := exec.Command("go", "tool", "pprof", "-top", "-cum", strings.Replace(d.URL, "://", "://:"+d.Token+"@", 1)+"/pprof/"+kind+"?target=busy&seconds=1")
		var output strings.Builder
		top.Env, top.Stdout, top.Stderr = append(os.Environ(), "PPROF_TMPDIR="+d.Dir), &output, &output
		must(t, top.Start())

		began := time.Now()
		p := parseProfile(t, read(t, d, "/pprof/"+kind+"?seconds=2&target=busy"))
		checkConventions(t, p, wantTypes)
		if start := time.Unix(0, p.TimeNanos); start.Before(began.Add(-5*time.Second)) || p.DurationNanos < 1e9 || strings.Contains(p.String(), secret) {
			t.Errorf("asked at %v, got\n%v", began, p)
		}
		if err := top.Wait(); err != nil {
			t.Errorf("go tool pprof: %v", err)
		}
		wantText(t, output.String(), "Type: "+kind, strings.Replace(kind, "wall", "idle", 1)+".")
	}
	if p := parseProfile(t, read(t, d, "/pprof/wall?seconds=1&target=gone")); len(p.Sample) > 0 {
		t.Errorf("a target with no process has samples:\n%v", p)
	}
}

func TestProfilesArePushedToAnOTLPEndpoint(t *testing.T) {
	t.Parallel()
	var pushed atomic.Bool
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/"+string(otlp.SignalProfiles) && r.Header.Get("Authorization") == secret && r.ContentLength != 0 {
			pushed.Store(true)
		}
	}))
	defer endpoint.Close()
	d := daemontest.New(t, daemontest.Quick+fmt.Sprintf("otlp: {endpoint: %q, every: 1s, headers: {Authorization: %s}}", endpoint.URL, secret)).Start()
	d.Await("a profile", func() bool {
		return pushed.Load() && strings.Contains(read(t, d, "/metrics"), `lull_otlp_messages_total{outcome="delivered",signal="profiles"}`)
	})
	if d.Stop(syscall.SIGTERM) != 0 || strings.Contains(d.Log(), secret) {
		t.Error(d.Log())
	}
}

func checkConventions(t *testing.T, p *profile.Profile, wantTypes string) {
	t.Helper()
	// Pyroscope files a type as CPU time if its name has "cpu" in it.
	var types []string
	for _, sampleType := range p.SampleType {
		types = append(types, sampleType.Type)
	}
	if strings.Join(types, " ") != wantTypes || p.PeriodType == nil || p.Period == 0 || len(p.Sample) == 0 {
		t.Errorf("types %q, period %v %v, %d samples", types, p.Period, p.PeriodType, len(p.Sample))
	}
	// Parca indexes by id, and drops a numeric label of 0.
	dense := func(table string, count int, id func(int) uint64) {
		for i := range count {
			if id(i) != uint64(i+1) {
				t.Fatalf("%s %d has the id %d", table, i+1, id(i))
			}
		}
	}
	dense("location", len(p.Location), func(i int) uint64 { return p.Location[i].ID })
	dense("function", len(p.Function), func(i int) uint64 { return p.Function[i].ID })
	dense("mapping", len(p.Mapping), func(i int) uint64 { return p.Mapping[i].ID })
	for _, sample := range p.Sample {
		if len(sample.NumLabel) > 0 || len(sample.Label["cause"]) != 1 {
			t.Fatalf("labels %v and %v", sample.Label, sample.NumLabel)
		}
	}
}
