package guest

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

var (
	kernelTrouble = regexp.MustCompile(`(?m)^\[[ \d.]+\] .*(BUG:|kernel BUG|Oops|Kernel panic|WARNING: CPU|general protection fault,|` +
		`(soft|hard) (lockup|LOCKUP)|detected stall|blocked for more than).*$`)
	exitLine = regexp.MustCompile(`lull-guest: exit (\d+)`)
)

// readConsole returns the script's status, which init.sh logs last.
func readConsole(console string) (int, error) {
	if line := kernelTrouble.FindString(console); line != "" {
		return 0, fmt.Errorf("the kernel is in trouble: %s", line)
	}
	match := exitLine.FindStringSubmatch(console)
	if match == nil {
		return 0, errors.New("stopped before the script ended")
	}
	return strconv.Atoi(match[1])
}
