//go:build linux

package jobs

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// identity returns whom a job runs as, given a user's name or number, and its environment.
// That is not the daemon's, which may hold secrets and the service manager's socket.
func identity(name string) (*syscall.Credential, []string, error) {
	env := []string{"PATH=" + cmp.Or(os.Getenv("PATH"), "/usr/local/bin:/usr/bin:/bin")}
	if name == "" {
		return nil, append(env, "HOME="+cmp.Or(os.Getenv("HOME"), "/")), nil
	}
	account, err := user.Lookup(name)
	if err != nil {
		if account, err = user.LookupId(name); err != nil {
			return nil, nil, fmt.Errorf("there is no user %.80q in /etc/passwd", name)
		}
	}
	env = append(env, "HOME="+account.HomeDir, "USER="+account.Username, "LOGNAME="+account.Username)
	if account.Uid == strconv.Itoa(os.Geteuid()) {
		return nil, env, nil
	}
	if os.Geteuid() != 0 {
		return nil, nil, fmt.Errorf("only a daemon that runs as root can run a job as %s", account.Username)
	}
	groups, _ := account.GroupIds() // without them the job has fewer rights, never more
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, nil, fmt.Errorf("user %s has the malformed id %q", account.Username, text)
		}
		ids = append(ids, uint32(id))
	}
	return &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}, env, nil
}
