package redact

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lull/recording"
)

// Text that comes from the user's machine, and has been a plain string since format 1. No field may join this list.
var scrubbed = strings.Fields(`Info.Label Info.Host Info.Command Info.Target Info.Notes Phase.Name Phase.Unmeasured
	Setting.Value Setting.Owner Setting.Path Limit.Group Frame.Function Frame.Module Thread.Name Thread.Process Thread.Cgroup Series.Of`)

// Words and figures of the kernel or of Lull, which say nothing of the user.
var vocabulary = strings.Fields(`Info.Tier Info.ProfileCounts Work.Unit Phase.Facts Setting.Scope Setting.Name Series.Name
	Device.Name Device.Number Device.Role Device.Kind Device.Lower Limit.Resource Limit.Name Limit.Value Limit.Device`)

// eachText gives every list one item, and visits all text.
func eachText(field string, value reflect.Value, visit func(field string, text reflect.Value)) {
	switch value.Kind() {
	case reflect.String, reflect.Map:
		visit(field, value)
	case reflect.Pointer:
		if value.IsNil() {
			value.Set(reflect.New(value.Type().Elem()))
		}
		eachText(field, value.Elem(), visit)
	case reflect.Slice:
		if value.Len() == 0 {
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		}
		eachText(field, value.Index(0), visit)
	case reflect.Struct:
		for i := range value.NumField() {
			if f := value.Type().Field(i); f.IsExported() {
				eachText(value.Type().Name()+"."+f.Name, value.Field(i), visit)
			}
		}
	}
}

func TestEveryStringOfTheModelIsRedactedOrIsNoName(t *testing.T) {
	const secret = "/srv/payroll/x"
	run := &recording.Run{}
	eachText("", reflect.ValueOf(run), func(field string, text reflect.Value) {
		switch {
		case text.Type() == reflect.TypeFor[recording.Name]() || slices.Contains(scrubbed, field):
			text.SetString(secret)
		case !slices.Contains(vocabulary, field):
			t.Errorf("%s holds text that redaction does not know: make it a recording.Name", field)
		}
	})
	run.Series[0].Name = recording.GroupThrottledTime // the others belong to CPUs, disks and interrupts
	Recordings(&recording.Recording{Runs: []*recording.Run{run}})
	eachText("", reflect.ValueOf(run), func(field string, text reflect.Value) {
		if strings.Contains(text.String(), "payroll") {
			t.Errorf("%s is still %q", field, text)
		}
	})
	eachText("", reflect.ValueOf(&recording.Slice{}), func(field string, _ reflect.Value) { t.Errorf("%s is text in a slice", field) })
}

func TestOutsidersLoseTheirNamesAndFunctions(t *testing.T) {
	b := recording.NewBuilder(recording.Info{Outsiders: []recording.Outsider{{Settings: []recording.Setting{{Scope: "process", Owner: "payrolld"}}}}})
	stack := func(function, module string) recording.StackID {
		return b.Stack([]recording.FrameID{b.Frame(recording.Frame{Function: "vfs_fsync", Kernel: true}), b.Frame(recording.Frame{Function: function, Module: module})})
	}
	client := b.Thread(recording.Thread{Name: "client", Process: "client"})
	server := b.Thread(recording.Thread{Name: "payroll-io", Process: "payrolld", Outside: true})
	b.Thread(recording.Thread{Name: "jbd2/sda1-8", Outside: true, Kernel: true})
	b.Run.Slices = []recording.Slice{{
		Spans:          []recording.Span{{Thread: client, Stack: stack("send_query", "client")}, {Thread: server, Stack: stack("pay_payroll", "libpayroll.so")}},
		OutsideSamples: []recording.Sample{{Thread: server, Stack: stack("sum_payroll", "")}},
	}}
	Recordings(&recording.Recording{Runs: []*recording.Run{b.Run}})
	left := fmt.Sprint(*b.Run)
	for word, want := range map[string]bool{"payroll": false, "send_query": false, "client": true, "vfs_fsync": true, "jbd2/sda1-8": true} {
		if strings.Contains(left, word) != want {
			t.Errorf("%q is left: %v, in %s", word, !want, left)
		}
	}
}
