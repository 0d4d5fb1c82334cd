//go:build linux

package cases

import (
	"path/filepath"
	"testing"

	"lull/analyze/cause"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestThreadsAndChildren(t *testing.T) {
	sleep := anyOf(cause.Sleep)
	judge(t, []slowdown{
		{name: "think-time", stage: pausesBetweenReads, top: sleep},
		{name: "rsync-bwlimit", long: true, stage: rsyncAtItsOwnLimit, top: sleep, says: words("rsync")},
		{name: "mutex", stage: poolBehindAMutex, top: sleep, says: words("on a lock"), twice: true},
		{name: "fewer-threads", stage: smallerPool, top: sleep, says: words("concurrency:")},
		{name: "fewer-jobs", long: true, stage: fewerFioJobs, top: anyOf(cause.Read), says: words("concurrency:")},
		{name: "xargs-sync", stage: childrenThatSync, top: commit},
		{name: "make-slow-step", long: true, stage: makeWithASlowStep, top: anyOf(cause.User), says: words("gzip"), twice: true},
		{name: "make-serial", long: true, stage: makeOneAtATime, top: sleep, says: words("concurrency:")},
		{name: "slow-script", long: true, stage: scriptThatFeedsAPipe, top: sleep},
		{name: "sigstop", stage: stoppedNowAndThen, top: anyOf(cause.Stopped)},
	})
}

// fio would not do: it spins through its think time if it found the timers slow when it started.
func pausesBetweenReads(t *testing.T, slow bool) []string {
	return command(t, "%s lock %s 400 0 %d", compile(t, "load"), cached(t, mib), pick(slow, 0, 1000))
}

func rsyncAtItsOwnLimit(t *testing.T, slow bool) []string {
	return command(t, "rsync --bwlimit=%s %s %[2]s.copy", pick(slow, "0", "16M"), cached(t, 16*mib))
}

func poolBehindAMutex(t *testing.T, slow bool) []string {
	return command(t, "%s pool %s 8 400 %s", compile(t, "load"), cached(t, mib), pick(slow, "free", "locked"))
}

func smallerPool(t *testing.T, slow bool) []string {
	return command(t, "%s pool %s %d 400 free", compile(t, "load"), cached(t, mib), pick(slow, 8, 1))
}

func fewerFioJobs(t *testing.T, slow bool) []string {
	return fio(t, coldFile(t, "xfs", 1024, 32*mib), "--rw=randread --bs=4k --direct=1 --time_based --runtime=700ms --numjobs=%d", pick(slow, 8, 1))
}

func childrenThatSync(t *testing.T, slow bool) []string {
	return shell("seq 200 | xargs -P 2 -I {} dd if=/dev/zero of=%s/{} bs=4k count=8 status=none %s", lab.Disk(t, "ext4").Mount, pick(slow, "", "oflag=sync"))
}

func makeAll(t *testing.T, jobs int, recipe string) []string {
	dir := lab.Disk(t, "xfs").Mount
	write(t, filepath.Join(dir, "Makefile"), "all: $(addsuffix .out,a b c d e f g h i j k l)\n%.out:\n\t"+recipe+"\n")
	return command(t, "make -s -C %s -j %d", dir, jobs)
}

func makeWithASlowStep(t *testing.T, slow bool) []string {
	need.Program(t, "gzip")
	return makeAll(t, 1, pick(slow, "cat", "gzip")+" <"+cached(t, 2*mib)+" >$@")
}

func makeOneAtATime(t *testing.T, slow bool) []string {
	return makeAll(t, pick(slow, 6, 1), "sleep 0.06; touch $@")
}

func scriptThatFeedsAPipe(t *testing.T, slow bool) []string {
	return shell("for i in $(seq 15); do cat %s; sleep %s; done | gzip -1 | wc -c", cached(t, mib/8), pick(slow, "0", "0.04"))
}

func stoppedNowAndThen(t *testing.T, slow bool) []string {
	return command(t, "%s stop %d md5sum %s %[3]s", compile(t, "load"), pick(slow, 0, 50000), cached(t, 32*mib))
}
