package doctor

import (
	"fmt"
	"strings"

	"lull/internal/text/plain"
)

const (
	pageWidth = 80
	// margin is the room for a name and a status.
	margin = 24
)

// Text lays the report out in 80 columns. Commands are never broken, so that they can be pasted.
func (r Report) Text() string {
	var page strings.Builder
	if r.Best == "" {
		page.WriteString("Lull cannot record here")
	} else {
		fmt.Fprintf(&page, "Lull records with the %s tier here", r.Best)
	}
	fmt.Fprintf(&page, " (Linux %s).\n\n", plain.Text(r.Kernel))

	for _, tier := range r.Tiers {
		status := "works"
		if !tier.Works {
			status = "missing"
		} else if len(tier.Obstacles) > 0 {
			status = string(StatusLimited)
		}
		row(&page, string(tier.Name), status, "Gives "+tier.Gives+".", nil)
		if !tier.Works {
			row(&page, "", "error", tier.Error, nil)
		}
		for _, obstacle := range tier.Obstacles {
			row(&page, "", "why", obstacle.Text, obstacle.Fixes)
		}
	}
	page.WriteString("\n")
	for _, check := range r.Checks {
		row(&page, check.ID, string(check.Status), check.Text, check.Fixes)
	}
	return page.String()
}

func row(page *strings.Builder, name, status, text string, fixes []string) {
	line := func(name, status, text string) { fmt.Fprintf(page, "%-15s %-7s %s\n", name, status, text) }
	for _, part := range plain.Wrap(plain.Text(text), pageWidth-margin) {
		line(name, status, part)
		name, status = "", ""
	}
	label := "try"
	for _, fix := range fixes {
		line("", label, plain.Text(fix))
		label = "or"
	}
}
