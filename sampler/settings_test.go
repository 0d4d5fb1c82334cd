//go:build linux

package sampler

import (
	"fmt"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"lull/recording"
	"lull/sampler/internal/fixture"
	"lull/test/lab/need"
)

func TestACommandsResourceLimitsOutliveIt(t *testing.T) {
	command := exec.Command(need.Program(t, "prlimit"), "--nofile=77:99", "--stack=1000000", "true")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	defer command.Wait() //nolint:errcheck // it only reaps
	if err := unix.Waitid(unix.P_PID, command.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil); err != nil {
		t.Fatal(err)
	}
	s := New(recording.NewBuilder(recording.Info{}))
	defer s.Close()
	s.Observe([]int{command.Process.Pid})
	s.Describe()
	if got := fixture.Settings(s.builder.Run.Settings, "process"); got["RLIMIT_NOFILE"] != "77" || got["RLIMIT_STACK"] != "1000000" {
		t.Errorf("the settings are %v", got)
	}
}

func TestHugePagesAreToldOnlyWhereTheyAreClear(t *testing.T) {
	for _, c := range []struct {
		resident, huge, reserved int // in MiB
		allowed                  int
		want                     string
	}{
		{64, 60, 0, 1, "transparent"}, {64, 0, 0, 1, "none"}, {64, 4, 0, 1, ""}, {4, 0, 0, 1, ""},
		{4096, 0, 0, 1, ""}, {4096, 0, 0, 0, "disabled"}, {4096, 0, 2, 1, "hugetlbfs"},
	} {
		s, _, _ := imitation(t, map[string]string{
			"/proc/7/stat":         statLine("job", 0, 0, 0, 0),
			"/proc/7/status":       fmt.Sprintf("VmRSS:\t%d kB\nRssAnon:\t%[1]d kB\nHugetlbPages:\t%d kB\nTHP_enabled:\t%d\n", c.resident<<10, c.reserved<<10, c.allowed),
			"/proc/7/smaps_rollup": fmt.Sprintf("Anonymous:  %d kB\nAnonHugePages:  %d kB\n", c.resident<<10, c.huge<<10),
		})
		s.Observe([]int{7})
		s.Observe([]int{7})
		s.Describe()
		if got := fixture.Settings(s.builder.Run.Settings, "process"); got["huge_pages"] != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}
