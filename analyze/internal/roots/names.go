package roots

import (
	"cmp"
	"regexp"
	"strings"

	"lull/analyze/classify"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/path"
	"lull/internal/text/owner"
	"lull/recording"
)

var systemCallFrame = regexp.MustCompile(`^_*(?:x64_|arm64_|ia32_|do_|se_)?sys_(\w+)$`)

// systemCall returns the outermost one in a stack, or "".
func systemCall(frames []recording.Frame) (name string) {
	for _, frame := range frames {
		if !frame.Kernel || !strings.Contains(frame.Function, "sys_") || strings.HasSuffix(frame.Function, "sys_call") {
			continue
		}
		if match := systemCallFrame.FindStringSubmatch(frame.Function); match != nil {
			name = match[1]
		}
	}
	return name
}

// callSite returns the innermost function that is the program's own, or "" if that has no name.
func callSite(frames []recording.Frame, classifier *classify.Classifier) string {
	for _, frame := range frames {
		switch {
		case frame.Kernel, classifier.IsWrapper(frame):
		case frame.Function == recording.UnknownFunction:
			return ""
		default:
			return frame.Function
		}
	}
	return ""
}

// Name returns what a chain calls one of its tasks. A kworker is told by its work.
func Name(link *path.Chain, work string) string {
	if link.Role == recording.RoleKernel && link.Name == path.Kworker {
		return path.Kworker + ":" + cmp.Or(link.Work, work, "unknown")
	}
	return cmp.Or(link.Name, "unknown")
}

// Names returns the names of a root's tasks.
func (r *Root) Names() []string {
	names := []string{}
	for _, link := range r.Links {
		names = append(names, Name(link, r.Work))
	}
	return names
}

// NamesOf is Names for one path.
func NamesOf(end *ledger.End) []string {
	return (&Root{Links: end.Chain.Links(), Work: path.WorkFunction(end.Frames)}).Names()
}

// Unit returns the container or systemd service that a cgroup belongs to, or "".
func Unit(cgroup string) string { return owner.Of(cgroup) }
