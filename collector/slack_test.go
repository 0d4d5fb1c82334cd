//go:build linux

package collector

import (
	"fmt"
	"testing"

	"lull/recording"
)

func TestACommandKeepsTheTimerSlackThatLullWasGiven(t *testing.T) {
	relaxTimers()
	script := fmt.Sprintf(`[ "$(cat /proc/self/timerslack_ns)" = %d ]`, startingSlack)
	if run, err := Run(t.Context(), Command{Args: []string{"sh", "-c", script}}, Options{Tier: recording.TierProc}); err != nil || *run.ExitStatus != 0 {
		t.Errorf("the command's slack is not %d ns: %v", startingSlack, err)
	}
}
