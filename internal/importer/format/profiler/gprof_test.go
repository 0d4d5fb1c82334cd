package profiler_test

import (
	"testing"

	"lull/internal/importer/importertest"
)

const (
	gprofHead = "  %   cumulative   self              self     total\n time   seconds   seconds    calls  ms/call  ms/call  name\n"
	gprofTop  = " 60.00      6.00     6.00      100    60.00    60.00  parse\n"
	gprofRest = " 40.00     10.00     4.00                             copy\n"
)

var gprofWhole = []string{"10 seconds: parse=6/100 copy=4"}

var gprofExamples = []importertest.Example{
	{Name: "GNU", Input: "Flat profile:\n\nEach sample counts as 0.01 seconds.\n" + gprofHead + gprofTop + gprofRest + "\n %  the percentage\n", Want: gprofWhole, Note: "time in the kernel are missing"},
	{Name: "BSD", Input: gprofHead + " 60.0 6.00 6.00 100 60.00 60.00  parse <cycle 1> [3]\n 40.0 10.00 4.00  copy (12)\n", Want: gprofWhole},
	{Name: "French", Input: " temps   secondes  secondes   appels  ms/appel  ms/appel  nom\n 60,00 6,00 6,00 100 60,00 60,00 parse\n 40,00 10,00 4,00 copy\n", Want: gprofWhole},
	{Name: "wrapped", Input: gprofHead + " 60.00      6.00     6.00      100    60.00    60.00\nparse\n" + gprofRest, Want: gprofWhole},
	{Name: "C++", Input: gprofHead + "100.00 1.00 1.00 2 0.50 0.50 f(int, char const*) const\n", Want: []string{"1 seconds: f(int, char const*) const=1/2"}},
	{
		Name: "cut in the middle", Input: gprofHead + gprofTop + "[...]\n  0.10     10.00     0.01        5     2.00     2.00  last\n",
		Want: []string{"10 seconds: parse=6/100 [unlisted]=3.99 last=0.01/5"}, Note: "3.99 seconds are in rows that it does not list",
	},
	{Name: "cut at the end", Input: gprofHead + gprofTop + "...\n", Want: []string{"10 seconds: parse=6/100 [unlisted]=4"}},
	{Name: "cut at the start", Input: gprofHead + gprofRest, Want: []string{"10 seconds: [unlisted]=6 copy=4"}},
	{Name: "no time", Input: " no time accumulated\n\n" + gprofHead, Want: []string{"0 seconds:"}, Note: "no time"},
	{
		Name: "two profiles", Input: "old kernel:\n" + gprofHead + gprofTop + gprofRest + "new kernel:\n" + gprofHead + gprofTop + gprofRest,
		Want: []string{"[old kernel] " + gprofWhole[0], "[new kernel] " + gprofWhole[0]},
	},
	{Name: "two under one header", Input: gprofHead + gprofTop + gprofRest + gprofTop, Failure: "in:5: gprof's cumulative time falls"},
	{Name: "no name", Input: gprofHead + " 60.00 6.00 6.00\n" + gprofRest, Failure: "in:3: this gprof row names no function"},
}

func TestGprof(t *testing.T) { importertest.CheckExamples(t, gprofExamples) }

func TestGprofTellsAKernelByItsNames(t *testing.T) {
	kernel := importertest.MustRead(t, gprofHead+" 50.00 1.00 1.00 cpu_idle\n 50.00 2.00 1.00 copyout\n")
	importertest.Equal(t, []string{": cpu_idle* 1s", ": copyout* 1s"}, importertest.Stacks(kernel.Recording().Runs[0]))
	program := importertest.MustRead(t, gprofHead+" 50.00 1.00 1.00 schedule\n 50.00 2.00 1.00 memcpy\n")
	importertest.Equal(t, []string{": schedule 1s", ": memcpy 1s"}, importertest.Stacks(program.Recording().Runs[0]))
}

func FuzzGprof(f *testing.F) { importertest.Fuzz(f, gprofExamples) }
