//go:build linux

package daemon

import (
	"fmt"

	"lull/internal/daemon/config"
	"lull/internal/daemon/jobs"
	"lull/internal/daemon/watch"
)

// A Checked is what one target or job of a configuration finds on this machine.
type Checked struct {
	Name, Text string
	// Broken is true for a job that could not start.
	Broken bool
}

// Check returns the error that Run would give for a configuration, or else what its entries find. It changes nothing.
func Check(path string) (all []Checked, err error) {
	settings, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	for _, target := range settings.Targets {
		count, err := watch.Count(target)
		text := map[bool]string{true: "1 process", false: fmt.Sprint(count, " processes")}[count == 1]
		if err != nil {
			text = err.Error() + "; the daemon will wait for it"
		}
		all = append(all, Checked{Name: "target " + target.Name, Text: text})
	}
	for _, job := range settings.Jobs {
		checked := Checked{Name: "job " + job.Name, Text: "can start"}
		if err := jobs.CanStart(job.Spec()); err != nil {
			checked.Text, checked.Broken = "cannot start: "+err.Error(), true
		}
		all = append(all, checked)
	}
	return all, nil
}
