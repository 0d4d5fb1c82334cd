package redact

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/internal/fact"
	"lull/recording"
)

// Text that comes from the user's machine, and has been a plain string since format 1 or 2. No field may join this list.
var scrubbed = strings.Fields(`Info.Label Info.Host Info.Command Info.Target Phase.Name Phase.Unmeasured Phase.Facts Work.Unit
	Setting.Owner Setting.Path Limit.Group Frame.Function Frame.Module Thread.Name Thread.Process Thread.Cgroup Series.Of`)

// Lull's or the kernel's text, of which only paths and quotations are the user's.
var prose = strings.Fields(`Info.Notes Setting.Value`)

// Words and figures of the kernel or of Lull, which say nothing of the user.
var vocabulary = strings.Fields(`Info.Tier Info.ProfileCounts Setting.Scope Setting.Name Series.Name
	Device.Name Device.Number Device.Role Device.Kind Device.Lower Limit.Resource Limit.Name Limit.Value Limit.Device`)

// eachText gives every list and map one item, and visits all that can hold text. What visit sets is kept.
func eachText(field string, value reflect.Value, visit func(field string, text reflect.Value)) {
	switch value.Kind() {
	case reflect.String, reflect.Interface:
		visit(field, value)
	case reflect.Pointer:
		if value.IsNil() {
			value.Set(reflect.New(value.Type().Elem()))
		}
		eachText(field, value.Elem(), visit)
	case reflect.Slice, reflect.Array:
		if value.Len() == 0 {
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		}
		if value.Type().Elem() == reflect.TypeFor[byte]() {
			visit(field, value)
		}
		for i := range value.Len() {
			eachText(field, value.Index(i), visit)
		}
	case reflect.Map:
		key, item := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		for k, v := range value.Seq2() {
			key.Set(k)
			item.Set(v)
		}
		eachText(field, key, visit)
		eachText(field, item, visit)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, item)
	case reflect.Struct:
		for i := range value.NumField() {
			if f := value.Type().Field(i); f.IsExported() {
				eachText(value.Type().Name()+"."+f.Name, value.Field(i), visit)
			}
		}
	}
}

// A field that the model gains fails this test unless it is redacted, or is listed as holding none of the user's words.
func TestEveryStringOfTheModelIsRedactedOrIsNoName(t *testing.T) {
	for _, secret := range []string{"payroll", "/srv/payroll/x", "pay payroll"} {
		run := &recording.Run{}
		eachText("", reflect.ValueOf(run), func(field string, text reflect.Value) {
			switch {
			case text.Type() == reflect.TypeFor[recording.Name]() || slices.Contains(scrubbed, field):
				text.SetString(secret)
			case slices.Contains(prose, field):
				text.SetString("see /srv/payroll")
			case !slices.Contains(vocabulary, field):
				t.Errorf("%s holds text that redaction does not know: make it a recording.Name", field)
			}
		})
		// The workload's own program keeps its name. Other series belong to CPUs, disks and interrupts, and other settings to those or to cgroups.
		run.Machine, run.Command, run.Series[0].Name = true, []string{"app", secret}, recording.GroupThrottledTime
		run.Series = append(run.Series, recording.Series{Name: recording.DeclaredWork, Of: secret})
		run.Settings[0].Scope, run.Outsiders[0].Settings[0].Scope, run.Host = "process", "process", "payroll-db"
		Recordings(Narrowing{}, &recording.Recording{Runs: []*recording.Run{run}})
		eachText("", reflect.ValueOf(run), func(field string, text reflect.Value) {
			if strings.Contains(text.String(), "payroll") {
				t.Errorf("%s is still %q", field, text)
			}
		})
	}
	eachText("", reflect.ValueOf(&recording.Slice{}), func(field string, _ reflect.Value) { t.Errorf("%s is text in a slice", field) })
}

func TestOnlyTheProgramThatWasPickedKeepsItsName(t *testing.T) {
	for _, c := range []struct {
		machine bool
		pick    analyze.Selection
		kept    string
	}{
		{false, analyze.Selection{}, "app payrolld"},
		{false, analyze.Selection{Thread: "alice-query"}, "app payrolld"},
		{false, analyze.Selection{Process: "app"}, "app"},
		{true, analyze.Selection{}, ""},
		{true, analyze.Selection{Process: "app"}, "app"},
		{true, analyze.Selection{Process: "7"}, "app"},
		{true, analyze.Selection{Unit: "shop"}, ""},
		{true, analyze.Selection{Unit: "container abcdefabcdef"}, ""},
		{true, analyze.Selection{Thread: "alice-query"}, ""},
	} {
		b := recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, CPUs: 1, Machine: c.machine})
		if !c.machine {
			b.Run.Command = []string{"payrolld"}
			b.Note("The command left processes running (payrolld).")
		}
		cgroup := "/system.slice/shop.service"
		if strings.HasPrefix(c.pick.Unit, "container") {
			cgroup = "/docker-abcdefabcdef" + strings.Repeat("1", 52) + ".scope/init"
		}
		app := b.Thread(recording.Thread{PID: 7, Name: "alice-query", Process: "app", Cgroup: cgroup})
		b.Thread(recording.Thread{PID: 8, Name: "payrolld", Process: "payrolld"})
		b.Frame(recording.Frame{Module: "/bin/payrolld"})
		b.Run.Slices = []recording.Slice{{End: time.Second, Times: []recording.Time{{Thread: app, Duration: time.Second}}}}
		rec := &recording.Recording{Runs: []*recording.Run{b.Run}}
		rename := Recordings(Narrowing{c.pick.Process, c.pick.Unit}, rec)
		options := analyze.Options{Base: analyze.Selection{Process: rename.Task(c.pick.Process), Thread: rename.Task(c.pick.Thread), Unit: rename.Unit(c.pick.Unit)}}
		left := fmt.Sprint(*b.Run, options)
		kept := slices.DeleteFunc(strings.Fields("app payrolld alice shop abcdef"), func(word string) bool { return !strings.Contains(left, word) })
		if strings.Join(kept, " ") != c.kept {
			t.Errorf("%+v: %q are left", c, kept)
		}
		if report, err := analyze.Explain(rec, options); err != nil || report.CPUSeconds != 1 {
			t.Errorf("%+v no longer picks its thread: %v", c, err)
		}
	}
}

func TestMarksLoseTheWorkloadsWordsAndKeepLulls(t *testing.T) {
	b := recording.NewBuilder(recording.Info{Phases: []recording.Phase{
		{Unmeasured: "alice left", Work: &recording.Work{Unit: "payslips"}, Facts: map[string]float64{"bonus": 1, fact.Fetched: 2, "cpu_seconds": 3}},
		{Unmeasured: "it was too short to be timed", Work: &recording.Work{Unit: recording.UnitOps}},
	}})
	b.Series(recording.DeclaredWork, "payslips")
	b.Note(`A line sent to LULL_FD was ignored: "work \"bob\" 3" (this phase counts payslips).`)
	rename := Recordings(Narrowing{}, &recording.Recording{Runs: []*recording.Run{b.Run}})
	first, second := b.Run.Phases[0], b.Run.Phases[1]
	got := fmt.Sprintln(first.Unmeasured, first.Facts, second.Unmeasured, second.Work.Unit, b.Run.Notes[0], first.Work.Unit, b.Run.Series[0].Of, rename.Work(&recording.Work{Unit: "payslips"}).Unit)
	want := "[reason1] map[[word1]:1 cpu_seconds:3 fetched_share:2] it was too short to be timed ops " +
		"A line sent to LULL_FD was ignored: [text1] (this phase counts [unit1]). [unit1] [unit1] [unit1]\n"
	if got != want {
		t.Errorf("got %swant %s", got, want)
	}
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
	Recordings(Narrowing{}, &recording.Recording{Runs: []*recording.Run{b.Run}})
	left := fmt.Sprint(*b.Run)
	for word, want := range map[string]bool{"payroll": false, "send_query": false, "client": true, "vfs_fsync": true, "jbd2/sda1-8": true} {
		if strings.Contains(left, word) != want {
			t.Errorf("%q is left: %v, in %s", word, !want, left)
		}
	}
}
