//go:build linux

package locate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lull/internal/text/plain"
)

// Unit returns a unit of the system, or else of a user. A name with no type is a service's.
func Unit(name string) *Group { return host("").unit(name) }

func (h host) unit(name string) *Group {
	if !slices.Contains([]string{".service", ".scope", ".slice", ".socket", ".mount"}, filepath.Ext(name)) {
		name += ".service"
	}
	// Below any other unit lies a container, whose units are not this machine's.
	holdsUnits := func(folder string) bool {
		return strings.HasSuffix(folder, ".slice") || strings.HasPrefix(folder, "user@")
	}
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	return &Group{Name: "unit " + name, find: func() (string, error) {
		if found := h.search(func(folder string) bool { return folder == name }, holdsUnits); len(found) > 0 {
			return found[0], nil
		}
		var alike []string
		for _, folder := range h.search(func(folder string) bool { return strings.HasPrefix(folder, stem) }, holdsUnits) {
			alike = append(alike, filepath.Base(folder))
		}
		if len(alike) > 0 {
			return "", fmt.Errorf("the unit %q has no process, unlike %s", name, plain.List(alike[:min(len(alike), 5)]))
		}
		return "", fmt.Errorf("the unit %q is not running", name)
	}}
}
