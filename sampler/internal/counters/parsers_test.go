//go:build linux

package counters

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lull/recording"
	"lull/sampler/internal/fixture"
)

type counts = map[string]uint64

// A replay is successive texts of one file, and what the last adds to its slice.
type replay struct {
	texts []string
	want  counts
}

func checkReplays(t *testing.T, file string, replays map[string]replay) {
	for name, r := range replays {
		t.Run(name, func(t *testing.T) { fixture.Equal(t, lastCounts(t, file, r.texts...), r.want) })
	}
}

func lastCounts(t *testing.T, file string, texts ...string) counts {
	tree, builder := fixture.NewTree(t), recording.NewBuilder(recording.Info{})
	tree.Write(file, texts[0])
	set := Open(builder, tree.Root)
	defer set.Close()
	var slice recording.Slice
	for _, text := range texts[1:] {
		tree.Write(file, text)
		slice = recording.Slice{}
		set.Cut(&slice, true)
	}
	return fixture.Counts(t, builder.Run, &slice)
}

func TestCPUTimes(t *testing.T) {
	checkReplays(t, "/stat", map[string]replay{
		"ten fields, of which guest time is already in user": {
			[]string{
				"cpu  0 0 0 0 0 0 0 0 0 0\ncpu0 0 0 0 0 0 0 0 0 0 0\nintr 5 1 4\nctxt 3000000000\n",
				"cpu  1 2 4 5 6 7 8 9 1 1\ncpu0 1 2 4 5 6 7 8 9 1 1\nintr 9 1 8\nctxt 3000000040\n",
			},
			counts{
				"cpu.user 0": 3 * userTick, "cpu.system 0": 4 * userTick, "cpu.idle 0": 5 * userTick, "cpu.iowait 0": 6 * userTick,
				"cpu.irq 0": 7 * userTick, "cpu.softirq 0": 8 * userTick, "cpu.steal 0": 9 * userTick, "switches": 40,
			},
		},
		"four fields and unknown lines": {
			[]string{"cpu0 1 0 1 1\ndisk_io: (8,0):(1,2,3,4,5)\npreempt 4\n", "cpu0 1 0 1 3\ndisk_io: (8,0):(2,3,4,5,6)\npreempt 9\n"},
			counts{"cpu.idle 0": 2 * userTick},
		},
		"a CPU goes offline": {
			[]string{"cpu0 0 0 0 10\ncpu1 0 0 0 20\ncpu2 0 0 0 30\n", "cpu0 0 0 0 11\ncpu2 0 0 0 32\n"},
			counts{"cpu.idle 0": userTick, "cpu.idle 2": 2 * userTick},
		},
		"a CPU comes back": {
			[]string{"cpu0 0 0 0 1\ncpu1 0 0 0 1\n", "cpu0 0 0 0 2\n", "cpu0 0 0 0 3\ncpu1 0 0 0 900\n"},
			counts{"cpu.idle 0": userTick},
		},
		"iowait steps back and is not counted twice": {
			[]string{"cpu0 0 0 0 0 50\n", "cpu0 0 0 0 0 47\n", "cpu0 0 0 0 0 52\n"},
			counts{"cpu.iowait 0": 2 * userTick},
		},
	})
}

func TestInterrupts(t *testing.T) {
	// twice fills a table's numbers in with 0 and then with 1.
	twice := func(table string) []string {
		return []string{strings.ReplaceAll(table, "#", "0"), strings.ReplaceAll(table, "#", "1")}
	}
	checkReplays(t, "/interrupts", map[string]replay{
		"x86, with shared lines and rows of errors": {
			twice("    CPU0 CPU1\n 9: # 0  IO-APIC   9-fasteoi   acpi, smbus\n31: 0 #  IR-PCI-MSI-edge      ahci\nLOC: # #   Local timer interrupts\nERR: #\nMIS: #\n"),
			counts{"interrupts acpi, smbus@0": 1, "interrupts ahci@1": 1, "interrupts LOC@0": 1, "interrupts LOC@1": 1},
		},
		"one CPU, where a row of errors has a full set of columns": {twice("  CPU0\nERR: #\nErr: #\nNMI: #  Non-maskable\n"), counts{"interrupts NMI@0": 1}},
		"arm64, with a count that touches its label": {
			twice("  CPU0 CPU1\n 12: 0 #     GICv3  30 Level     arch_timer\nIPI1:300000000# 0       Function call interrupts\n"),
			counts{"interrupts arch_timer@1": 1, "interrupts IPI1@0": 1},
		},
		"POWER, with two rows of one label": {
			twice("  CPU0\n 20: #  OPAL EVT   5 Edge      ipmi\nLOC: 1#   Local timer interrupts for one\nLOC: 5#   Local timer interrupts for another\n"),
			counts{"interrupts ipmi@0": 1, "interrupts LOC@0": 2},
		},
		"s390, with bare rows and colons in names": {
			twice("  CPU0 CPU1\nEXT: # 0\nI/O: 0 # \n  7: # 0   PCI-MSI  net@pci:0001:00:00.0\n"),
			counts{"interrupts EXT@0": 1, "interrupts I/O@1": 1, "interrupts net@pci:0001:00:00.0@0": 1},
		},
		"a line before the header": {twice("time: 17#\n  CPU0\nRES: #\n"), counts{"interrupts RES@0": 1}},
		"a CPU goes offline": {
			[]string{"CPU0 CPU1 CPU2\nRES: 10 500 30\n", "CPU0 CPU2\nRES: 11 33\n"},
			counts{"interrupts RES@0": 1, "interrupts RES@2": 3},
		},
		"a CPU comes online": {
			[]string{"CPU0 CPU2\nRES: 10 30\n", "CPU0 CPU1 CPU2\nRES: 10 500 34\n"},
			counts{"interrupts RES@2": 4},
		},
		"a wrap":                          {[]string{"CPU0\nRES: 4294967290\n", "CPU0\nRES: 4\n"}, counts{"interrupts RES@0": 10}},
		"a line passes to another device": {[]string{"CPU0\n 5: 10  MSI  old\n", "CPU0\n 5: 700  MSI  new\n"}, nil},
	})
}

func TestInterruptSeriesAreBoundedAndLoseNoCount(t *testing.T) {
	const sources = seriesLimit + 100
	texts := []string{"CPU0\n", "CPU0\n"}
	for value := range texts {
		var rows strings.Builder
		for i := range sources {
			fmt.Fprintf(&rows, "%d: %d  MSI  queue%d\n", i, value, i)
		}
		texts[value] += rows.String()
	}
	got := lastCounts(t, "/interrupts", texts...)
	fixture.Equal(t, len(got), seriesLimit+1)
	fixture.Equal(t, got["interrupts other@all"], 100)
}

func TestDisks(t *testing.T) {
	// reads lists devices that have each made so many reads.
	reads := func(n int, names ...string) (text string) {
		for _, name := range names {
			text += fmt.Sprintf("   8  0 %s %d 0 0 0 0 0 0 0 0 0 0\n", name, n)
		}
		return text
	}
	names := strings.Fields("sda sda1 sda15 sdaa nvme0n1 nvme0n1p2 nvme0n11 cciss/c0d0 cciss/c0d0p1 loop1 loop10 rbd0 rbd0p1")
	checkReplays(t, "/diskstats", map[string]replay{
		"twenty columns": {
			[]string{"8 0 sda 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n", "8 0 sda 2 90 3 4 5 90 7 8 90 10 90 90 90 90 90 16 90\n"},
			counts{
				"disk.reads sda": 1, "disk.read_bytes sda": 3 * 512, "disk.read_time sda": 4e6, "disk.writes sda": 5,
				"disk.write_bytes sda": 7 * 512, "disk.write_time sda": 8e6, "disk.io_ticks sda": 10e6, "disk.flushes sda": 16,
			},
		},
		"partitions are left out": {
			[]string{reads(1, names...), reads(2, names...)},
			counts{
				"disk.reads sda": 1, "disk.reads sdaa": 1, "disk.reads nvme0n1": 1, "disk.reads nvme0n11": 1,
				"disk.reads cciss/c0d0": 1, "disk.reads loop1": 1, "disk.reads loop10": 1, "disk.reads rbd0": 1,
			},
		},
		"a disk's first requests": {[]string{reads(0, "sda"), reads(6, "sda", "sdb")}, counts{"disk.reads sda": 6, "disk.reads sdb": 6}},
		"a time wraps": {
			[]string{"8 0 sda 1 0 0 4294967295 0 0 0 0 0 0 0\n", "8 0 sda 1 0 0 2 0 0 0 0 0 0 0\n"},
			counts{"disk.read_time sda": 3e6},
		},
		"a disk is replaced":            {[]string{reads(5000, "sda"), reads(2, "sda")}, nil},
		"a disk is missed by a reading": {[]string{reads(50, "sda", "sdb"), reads(50, "sda"), reads(51, "sdb")}, counts{"disk.reads sdb": 1}},
	})
}

func TestMemory(t *testing.T) {
	from := func(text string) []string {
		return []string{strings.Map(func(r rune) rune {
			if '0' <= r && r <= '9' {
				return '0'
			}
			return r
		}, text), text}
	}
	checkReplays(t, "/vmstat", map[string]replay{
		"reclaim is listed by who did it and again by kind": {
			from("pgsteal_kswapd 4\npgsteal_direct 1\npgsteal_anon 2\npgsteal_file 7\nallocstall_normal 2\nallocstall_movable 1\n"),
			counts{"memory.reclaimed": 9, "memory.direct_stalls": 3},
		},
		"older names": {
			from("pgsteal_kswapd 4\npgsteal_direct 1\nworkingset_refault 2\n"),
			counts{"memory.reclaimed": 5, "memory.refaults": 2, "memory.refault_bytes": 2 * pageBytes},
		},
		"faults and swap": {
			from("pgfault 9\npgmajfault 2\npswpin 3\npswpout 4\nworkingset_refault_anon 3\n"),
			counts{"memory.faults": 9, "memory.major_faults": 2, "memory.swap_ins": 3, "memory.swap_outs": 4},
		},
		"dirty pages are a gauge": {
			[]string{"nr_dirty 90\nnr_writeback 0\nnr_dirtied 10\nnr_written 1\n", "nr_dirty 5\nnr_writeback 2\nnr_dirty_threshold 99\nnr_dirtied 12\nnr_written 4\n"},
			counts{"memory.dirty_bytes": 7 * pageBytes, "memory.dirtied_bytes": 2 * pageBytes, "memory.written_bytes": 3 * pageBytes},
		},
	})
}

func TestPressure(t *testing.T) {
	const format = "some avg10=0.50 avg60=0.10 avg300=0.00 total=%d\nfull avg10=0.00 avg60=0.00 avg300=0.00 total=%d\n"
	got := lastCounts(t, "/pressure/io", fmt.Sprintf(format, 100, 10), fmt.Sprintf(format, 130, 12))
	fixture.Equal(t, got, counts{"pressure.some io": 30_000, "pressure.full io": 2000})
}

func FuzzAnUnchangedFileCountsNothing(f *testing.F) {
	f.Add("  CPU0 CPU3\n 4: 1 2  chip  name\nLOC: 7 8\n", "CPU3\nLOC: 9\n")
	f.Add("cpu1 1 2 3 4\nctxt 9\n", "8 0 sda 1 2 3 4 5 6 7 8 9 10 11\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		builder := recording.NewBuilder(recording.Info{})
		table := newInterrupts(builder, recording.Interrupts, 2)
		for _, p := range []parser{table, &cpuTimes{builder: builder, cpus: map[uint64]*cpu{}}, &disks{builder: builder, byName: map[string]*disk{}}, &memory{builder: builder}} {
			p.parse([]byte(first), &recording.Slice{})
			p.parse([]byte(second), &recording.Slice{})
		}
		var slice recording.Slice
		// A header that lists a CPU twice has no one column to compare with.
		if table.parse([]byte(second), &slice); len(slice.Counts) > 0 && len(slices.Compact(slices.Clone(table.columns))) == len(table.columns) && slices.IsSorted(table.columns) {
			t.Errorf("counted %v", slice.Counts)
		}
	})
}
