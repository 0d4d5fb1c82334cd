package roots

import (
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/classify"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/path"
	"lull/recording"
)

// isSpare is for a server whose requests were not recorded. It reports whether some of its threads' time was spent
// waiting for work: in a wait that a client or an idle pool ends, with no lock on the way.
func isSpare(end *ledger.End, classifier *classify.Classifier) bool {
	if end.Chain == nil || !end.Idle {
		return false
	}
	waited, kind := classifier.Blocked(end.Frames)
	return end.Chain.Role == recording.RoleOutsider || waited == cause.Network || kind == classify.Event || kind == classify.Futex
}

// DropSpareTime makes the time of a server's threads stand for that of its requests, where those were only counted.
func DropSpareTime(book *ledger.Ledger, classifier *classify.Classifier) {
	if busy := slices.DeleteFunc(slices.Clone(book.Stacks), func(s ledger.Stack) bool { return isSpare(s.End, classifier) }); len(busy) > 0 {
		book.Stacks = busy
		book.ScaleToWall()
	}
}

// KernelServer returns the name of the kernel's file server that the root's chain goes through, or "".
// Like another program, and unlike the kernel's helpers, it uses disks that are not the workload's.
func (r *Root) KernelServer() string {
	at := slices.IndexFunc(r.Links, func(link *path.Chain) bool {
		return link.Role == recording.RoleKernel && (link.Name == "nfsd" || strings.HasPrefix(link.Name, "ksmbd"))
	})
	if at < 0 {
		return ""
	}
	return r.Links[at].Name
}
