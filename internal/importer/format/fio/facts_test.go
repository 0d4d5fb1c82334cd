package fio_test

import (
	"strings"
	"testing"
	"time"

	"lull/internal/fact"
	"lull/internal/importer/importertest"
)

const mixedJob = `db: (g=0): rw=randrw, bs=(R) 4096B-4096B, ioengine=psync, iodepth=16
db: (groupid=0, jobs=1): err= 0: pid=7: Mon Mar  3 10:00:00 2025
  read: IOPS=100, BW=400KiB/s (410kB/s)(4000KiB/10000msec)
     lat (usec): min=20, max=900, avg=1000.00, stdev= 4.00
  write: IOPS=100, BW=400KiB/s (410kB/s)(4000KiB/10000msec)
     lat (usec): min=20, max=900, avg=500.00, stdev= 4.00
   bw (  KiB/s): min=  390, max=  410, per=100.00%, avg=400.00, stdev= 4.00, samples=20
  fsync/fdatasync/sync_file_range:
    sync (msec): min=1, max=40, avg= 8.00, stdev= 1.00
    sync percentiles (msec):
     | 50.00th=[    7], 99.00th=[   30]
  cpu          : usr=1.00%, sys=2.00%, ctx=9, majf=0, minf=9
     issued rwts: total=1000,1000,0,999 short=0,0,0,0 dropped=0,0,0,0

Disk stats (read/write):
  sdq: ios=1000/2000, sectors=8000/8000, merge=0/0, ticks=900/8000, in_queue=8900, util=95.00%
`

func TestSyncsDisksAndDepth(t *testing.T) {
	importertest.HasFacts(t, mixedJob, "db write", map[string]float64{
		fact.SyncMean: 0.008, fact.SyncP99: 0.03, fact.SyncsPerSecond: 99.9, fact.Depth: 16, fact.DepthReached: 0.15, fact.SerialEngine: 1, fact.Spread: 0.01,
		"disk_busy:sdq": 0.95, "disk_write_seconds:sdq": 0.004, "disk_reads_per_second:sdq": 100,
	})
}

func TestDirectionsOverlap(t *testing.T) {
	run := importertest.MustRead(t, mixedJob).Recording().Runs[0]
	importertest.Equal(t, 2, len(run.Phases))
	importertest.Equal(t, 10*time.Second, run.End())
}

func TestDetailsBehindAnUnknownPrefix(t *testing.T) {
	want := importertest.MustRead(t, mixedJob).Summary().Runs[0].Phases[1]
	got := importertest.MustRead(t, strings.ReplaceAll(mixedJob, "\n ", "\nnode7: ")).Summary().Runs[0].Phases[1]
	importertest.Equal(t, want, got)
}
