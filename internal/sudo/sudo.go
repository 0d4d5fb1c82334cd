// Package sudo lets whoever ran sudo read the private files that Lull writes for them.
package sudo

import (
	"os"
	"strconv"
)

// HandOver gives a file to the user who ran sudo, if there is one.
func HandOver(file *os.File) {
	uid, err := strconv.Atoi(os.Getenv("SUDO_UID"))
	if err != nil || os.Geteuid() != 0 {
		return
	}
	gid, err := strconv.Atoi(os.Getenv("SUDO_GID"))
	if err != nil {
		gid = -1
	}
	_ = file.Chown(uid, gid) // some file systems have no owners, and the file is still worth having
}
