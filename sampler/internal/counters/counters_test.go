//go:build linux

package counters

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lull/recording"
	"lull/sampler/internal/fixture"
)

const largeCPUs, largeDisks, largeQueues = 512, 200, 4

// largeMachine returns the files of a machine on which every counter has the same value.
func largeMachine(value int) map[string]string {
	var stat, header, interrupts, softirqs, diskstats strings.Builder
	for cpu := range largeCPUs {
		fmt.Fprintf(&stat, "cpu%d%s\n", cpu, strings.Repeat(fmt.Sprintf(" %d", value), 10))
		fmt.Fprintf(&header, "CPU%-8d", cpu)
	}
	row, fields := strings.Repeat(fmt.Sprintf(" %10d", value), largeCPUs), strings.Repeat(fmt.Sprintf(" %d", value), 17)
	for disk := range largeDisks {
		fmt.Fprintf(&diskstats, "259 %d nvme%dn1%s\n259 %d nvme%[2]dn1p1%[3]s\n", 2*disk, disk, fields, 2*disk+1)
		for queue := range largeQueues {
			fmt.Fprintf(&interrupts, "%4d:%s  PCI-MSIX   %d-edge      nvme%dq%[3]d\n", disk*largeQueues+queue, row, queue, disk)
		}
	}
	for _, name := range []string{"TIMER", "BLOCK", "SCHED", "RCU"} {
		fmt.Fprintf(&softirqs, "%12s:%s\n", name, row)
	}
	return map[string]string{
		"/stat": stat.String(), "/diskstats": diskstats.String(),
		"/interrupts": header.String() + "\n" + interrupts.String(), "/softirqs": header.String() + "\n" + softirqs.String(),
	}
}

func writeAll(tree fixture.Tree, files map[string]string) {
	for path, text := range files {
		tree.Write(path, text)
	}
}

func TestALargeMachineIsCountedInFewSeries(t *testing.T) {
	tree, builder := fixture.NewTree(t), recording.NewBuilder(recording.Info{})
	writeAll(tree, largeMachine(1<<32-2))
	set := Open(builder, tree.Root)
	defer set.Close()
	writeAll(tree, largeMachine(1)) // every counter has wrapped
	var slice recording.Slice
	set.Cut(&slice, true)

	got := fixture.Counts(t, builder.Run, &slice)
	for series, want := range (counts{
		"cpu.steal 511": 3 * userTick, "disk.read_bytes nvme199n1": 3 * sectorBytes,
		"interrupts nvme199q3@all": 3 * largeCPUs, "softirqs BLOCK@all": 3 * largeCPUs,
	}) {
		fixture.Equal(t, got[series], want)
	}
	fixture.Equal(t, len(builder.Run.Series), largeCPUs*len(cpuColumns)+largeDisks*(len(diskColumns)+largeQueues)+4)
	if allocations := testing.AllocsPerRun(2, func() { set.Cut(&slice, true) }); allocations > 10 {
		t.Errorf("a cut allocates %v times", allocations)
	}
}

func TestASlowFileRestsAndLosesNoCount(t *testing.T) {
	tree, builder := fixture.NewTree(t), recording.NewBuilder(recording.Info{})
	tree.Write("/stat", "ctxt 0\n")
	set := Open(builder, tree.Root)
	defer set.Close()
	var clock time.Time
	set.now = func() time.Time {
		clock = clock.Add(20 * slowRead)
		return clock
	}
	const cuts = 40
	var readings, switches uint64
	for i := 1; i <= cuts; i++ {
		tree.Write("/stat", fmt.Sprintf("ctxt %d\n", i))
		slice := recording.Slice{End: time.Duration(i) * 100 * time.Millisecond}
		set.Cut(&slice, i == cuts)
		readings += uint64(len(slice.Counts))
		switches += fixture.Counts(t, builder.Run, &slice)["switches"]
	}
	fixture.Equal(t, [2]uint64{readings, switches}, [2]uint64{4, cuts})
}

func TestAMaskedFileIsNotedAndNotTakenForZero(t *testing.T) {
	tree, builder := fixture.NewTree(t), recording.NewBuilder(recording.Info{})
	tree.Write("/interrupts", "")
	Open(builder, tree.Root).Close()
	if notes := strings.Join(builder.Run.Notes, " "); !strings.Contains(notes, "/proc/interrupts") || len(builder.Run.Series) > 0 {
		t.Errorf("notes %q, series %v", notes, builder.Run.Series)
	}
}

// BenchmarkLargeMachine measures the parsing of one cut in which every counter has grown.
func BenchmarkLargeMachine(b *testing.B) {
	tree := fixture.NewTree(b)
	writeAll(tree, largeMachine(1))
	set := Open(recording.NewBuilder(recording.Info{}), tree.Root)
	defer set.Close()
	var slice recording.Slice
	b.ReportAllocs()
	for value := 2; b.Loop(); value++ {
		b.StopTimer()
		writeAll(tree, largeMachine(value))
		slice.Counts = slice.Counts[:0]
		b.StartTimer()
		set.Cut(&slice, true)
	}
}
