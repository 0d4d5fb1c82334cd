// Package portable checks that Lull's source is valid for the other systems that it is built for.
package portable

import (
	"os"
	"testing"

	"golang.org/x/tools/go/packages"
)

// Checking types takes seconds, where compiling for another system takes a minute.
func TestTheSourceIsValidForOtherSystems(t *testing.T) {
	for _, system := range []string{"linux", "darwin"} {
		config := &packages.Config{
			Mode: packages.LoadAllSyntax, Dir: "../..", BuildFlags: []string{"-buildvcs=false"},
			Env: append(os.Environ(), "CGO_ENABLED=0", "GOARCH=arm64", "GOOS="+system),
		}
		loaded, err := packages.Load(config, "./...")
		if err != nil || len(loaded) == 0 {
			t.Fatalf("%s: %d packages, %v", system, len(loaded), err)
		}
		for p := range packages.Postorder(loaded) {
			for _, fault := range p.Errors {
				t.Errorf("%s: %v", system, fault)
			}
		}
	}
}
