package classify

import (
	"cmp"
	_ "embed"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"lull/analyze/internal/symbol"
	"lull/recording"
)

// A Mechanism is an entry of rules/mechanisms.yaml, which explains its fields.
type Mechanism struct {
	ID           string
	Frames, With []string
	When         string
	Within       string
	Says         string
	Try, Trade   string
	Kind         string
	// Rank is its place in the table. Of several that apply, the first explains most.
	Rank int `yaml:"-"`
}

// Whole returns the ID under which its time makes one root.
func (m *Mechanism) Whole() string { return cmp.Or(m.Within, m.ID) }

//go:embed rules/mechanisms.yaml
var mechanismsFile []byte

type mechanismTable struct {
	entries []*Mechanism
	index   index
}

var mechanisms = sync.OnceValue(func() *mechanismTable {
	table := &mechanismTable{index: index{exact: map[string][]target{}, globs: map[string][]glob{}}}
	if err := yaml.Unmarshal(mechanismsFile, &table.entries); err != nil {
		panic(err)
	}
	for rank, m := range table.entries {
		m.Rank = rank
		for n, pattern := range slices.Concat(m.Frames, m.With) {
			table.index.add(symbol.Plain(pattern), target{mechanism: m, with: n >= len(m.Frames)})
		}
	}
	return table
})

// Mechanisms returns the whole table.
func Mechanisms() []*Mechanism { return mechanisms().entries }

// Mechanism returns the first entry of the table that applies to a stack, or nil, and the outermost of its frames there.
func (c *Classifier) Mechanism(frames []recording.Frame, waiting bool) (first *Mechanism, frame string) {
	targets := func(f recording.Frame) []target {
		found, known := c.mechanisms[f.Function]
		if !known {
			found = mechanisms().index.targets(symbol.Plain(f.Function))
			c.mechanisms[f.Function] = found
		}
		return found
	}
	for _, f := range slices.Backward(frames) {
		for _, t := range targets(f) {
			m := t.mechanism
			if t.with || first != nil && first.Rank <= m.Rank || m.When != "" && (m.When == "waiting") != waiting {
				continue
			}
			accompanies := func(other recording.Frame) bool {
				return slices.ContainsFunc(targets(other), func(t target) bool { return t.with && t.mechanism == m })
			}
			if m.With == nil || slices.ContainsFunc(frames, accompanies) {
				first, frame = m, f.Function
			}
		}
	}
	return first, frame
}

var (
	wrapperModule   = regexp.MustCompile(`^(?:lib(?:c|pthread|aio|uring)[.-]|ld-|\[vdso)`)
	wrapperFunction = regexp.MustCompile(`^(?:runtime[./]|syscall\.|internal/|os\.|golang\.org/x/sys/|__libc_|__GI_|_start$|[Ww]ait[A-Z_])|(?:::|_)[Pp]ark$|::(?:futex_)?wait$`)
	// dispatcher matches a program's main loop and an interpreter's, which call whatever it does.
	dispatcher = regexp.MustCompile(`^(?:main$|main\.main$|runtime\.(?:goexit|systemstack|mstart|mcall|main$)|_?Py(?:Eval_Eval|Function_|Object_.*[cC]all|Run_|_Run|_Bytes)|JavaCalls::|JavaThread::|Thread::call_run|thread_(?:native_)?entry|Builtins_(?:InterpreterEntry|JSEntry)|luaV_execute|vm_exec)|[a-z](?:Main|Loop|::loop|::run)$`)
)

// IsWrapper reports whether a frame only passes a call on, or is one that every wait or system call has.
func (c *Classifier) IsWrapper(f recording.Frame) bool {
	if f.Kernel {
		return c.match(f.Function).sets&c.rules.sets["wrapper"] != 0
	}
	key := [2]string{f.Module, f.Function}
	wraps, known := c.wrappers[key]
	if !known {
		wraps = wrapperModule.MatchString(filepath.Base(f.Module)) || wrapperFunction.MatchString(f.Function)
		c.wrappers[key] = wraps
	}
	return wraps
}

// IsDispatcher reports whether a frame is above nearly all that its program does, and so tells no part of that from another.
func IsDispatcher(f recording.Frame) bool { return !f.Kernel && dispatcher.MatchString(f.Function) }
