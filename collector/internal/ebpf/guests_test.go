//go:build linux

package ebpf

import (
	"testing"

	"lull/test/lab/guest"
)

var guestOptions = guest.Options{Kernels: guest.SinceOldest, DiskMiB: 64, Programs: []string{"dash", "dd", "mkfs.ext4", "mkfs.xfs"}}

var guestTests = []string{
	"TestEveryInstantIsAccountedFor",
	"TestWakersAndStacks",
	"TestStacksWithoutFramePointers",
	"TestObjectsAreNamedAndCounted",
	"TestAdoptedSleeper",
	"TestWorkBeforeAnExecIsTheParents",
	"TestWatchingGrowsAlongWakeUps",
	"TestAServerIsWatchedFromItsFirstRequest",
	"TestDiskRequests",
	"TestRequestsAreCountedOnBothEnds",
	"TestARequestThatWasStuckBeforeIsFoundFromItsClient",
	"TestARequestThatWasStuckBeforeGetsItsThread",
	"TestAListenQueueIsRecorded",
	"TestARequestWithNoReplyEndsWhenItsClientLeaves",
	"TestARequestThatWasReadFromAUnixSocketIsFound",
	"TestFullMapsCountTheirLosses",
	"TestTablesTakeWhatFindsNoPlace",
	"TestExtentsAreReadFromMemory",
	"TestWindowsKeepBytesAndLivesWhole",
	"TestAWaitThatEndsInAGapKeepsItsWaker",
	"TestTimedRequestsHaveTheLatenciesOfAll",
	"TestACutDuringAnExecLeavesTheOldProgramItsName",
}

// Every test loads all the programs, so each kernel takes only a few. TestLongInGuests runs each on all.
func TestInGuests(t *testing.T) {
	if guest.Inside() {
		return
	}
	for turn, kernel := range guestOptions.Kernels {
		t.Run("linux-"+string(kernel), func(t *testing.T) {
			t.Parallel()
			var names []string
			for i := turn; i < len(guestTests); i += 2 * len(guestOptions.Kernels) {
				names = append(names, guestTests[i])
			}
			guest.TestsOn(t, kernel, guestOptions, names...)
		})
	}
}
