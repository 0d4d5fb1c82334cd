// Package services tests Lull where services run: as a package under systemd, beside containers, and inside one.
// Each test boots a guest, and is behind the build tag long.
package services
