package roots

import (
	"slices"
	"strings"

	"lull/analyze/internal/path"
	"lull/recording"
)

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
