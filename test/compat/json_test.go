//go:build linux

package compat_test

import (
	"cmp"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lull/test/lab"
)

// documents names the Go type behind each JSON document. Types have the keys that one run would leave out.
var documents = map[string]string{
	"report":    "lull/analyze.Report",
	"diff":      "lull/analyze.Diff",
	"ladder":    "lull/internal/ladder.Ladder",
	"import":    "lull/internal/importer.Summary",
	"doctor":    "lull/cmd/lull/internal/doctor.Report",
	"prove":     "lull/internal/experiment/prove.Result",
	"top":       "lull/internal/top.Snapshot",
	"status":    "lull/internal/daemon/api.Status",
	"target":    "lull/internal/daemon/api.Target",
	"incident":  "lull/internal/daemon/api.Incident",
	"job":       "lull/internal/daemon/api.Job",
	"recording": "lull/internal/daemon/api.Recording",
	"window":    "lull/internal/daemon/api.Window",
	"error":     "lull/internal/daemon/api.Error",
	"webhook":   "lull/internal/daemon/webhook.Message",
}

func TestJSONTypes(t *testing.T) {
	// The compiler's export data also reaches the packages that this one may not import.
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(strings.TrimSpace(lab.Run(t, "go", "list", "-buildvcs=false", "-export", "-f", "{{.Export}}", path)))
	})
	var found []string
	for document, qualified := range documents {
		path, name, _ := strings.Cut(qualified, ".")
		object := must(compiled.Import(path)).Scope().Lookup(name)
		if object == nil {
			t.Fatalf("there is no type %s", qualified)
		}
		found = append(found, leaves(document+" ", object.Type(), nil)...)
	}
	stillThere(t, "json", found)
}

// leaves lists the path and the kind of each value that a type encodes. A type is not followed into itself.
func leaves(path string, of types.Type, within []types.Type) (found []string) {
	if of.String() == "time.Time" {
		return []string{path + " time"}
	}
	switch of := of.Underlying().(type) {
	case *types.Pointer:
		return leaves(path, of.Elem(), within)
	case *types.Slice:
		return leaves(path+"[]", of.Elem(), within)
	case *types.Array:
		return leaves(path+"[]", of.Elem(), within)
	case *types.Map:
		return leaves(path+".*", of.Elem(), within)
	case *types.Struct:
		if slices.Contains(within, types.Type(of)) {
			return []string{path + " object"}
		}
		for i := range of.NumFields() {
			found = append(found, fieldLeaves(path, of.Field(i), reflect.StructTag(of.Tag(i)), append(within, of))...)
		}
		return found
	case *types.Basic:
		if of.Info()&types.IsInteger != 0 {
			return []string{path + " integer"}
		}
	}
	return []string{path + " " + of.Underlying().String()}
}

func fieldLeaves(path string, field *types.Var, tag reflect.StructTag, within []types.Type) []string {
	key, options, _ := strings.Cut(tag.Get("json"), ",")
	switch {
	case key == "" && field.Embedded():
		return leaves(path, field.Type(), within)
	case key == "-" || !field.Exported():
		return nil
	}
	path += "." + cmp.Or(key, field.Name())
	if strings.Contains(options, "omit") {
		path += "?" // so that a key that was always there cannot become one that may be left out
	}
	return leaves(path, field.Type(), within)
}
