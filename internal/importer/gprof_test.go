package importer

import "testing"

const (
	gprofHead = "  %   cumulative   self              self     total\n time   seconds   seconds    calls  ms/call  ms/call  name\n"
	gprofTop  = " 60.00      6.00     6.00      100    60.00    60.00  parse\n"
	gprofRest = " 40.00     10.00     4.00                             copy\n"
)

var gprofWhole = []string{"10 seconds: parse=6/100 copy=4"}

var gprofExamples = []example{
	{name: "GNU", input: "Flat profile:\n\nEach sample counts as 0.01 seconds.\n" + gprofHead + gprofTop + gprofRest + "\n %  the percentage\n", want: gprofWhole, note: "time in the kernel are missing"},
	{name: "BSD", input: gprofHead + " 60.0 6.00 6.00 100 60.00 60.00  parse <cycle 1> [3]\n 40.0 10.00 4.00  copy (12)\n", want: gprofWhole},
	{name: "French", input: " temps   secondes  secondes   appels  ms/appel  ms/appel  nom\n 60,00 6,00 6,00 100 60,00 60,00 parse\n 40,00 10,00 4,00 copy\n", want: gprofWhole},
	{name: "wrapped", input: gprofHead + " 60.00      6.00     6.00      100    60.00    60.00\nparse\n" + gprofRest, want: gprofWhole},
	{name: "C++", input: gprofHead + "100.00 1.00 1.00 2 0.50 0.50 f(int, char const*) const\n", want: []string{"1 seconds: f(int, char const*) const=1/2"}},
	{
		name: "cut in the middle", input: gprofHead + gprofTop + "[...]\n  0.10     10.00     0.01        5     2.00     2.00  last\n",
		want: []string{"10 seconds: parse=6/100 [unlisted]=3.99 last=0.01/5"}, note: "3.99 seconds are in rows that it does not list",
	},
	{name: "cut at the end", input: gprofHead + gprofTop + "...\n", want: []string{"10 seconds: parse=6/100 [unlisted]=4"}},
	{name: "cut at the start", input: gprofHead + gprofRest, want: []string{"10 seconds: [unlisted]=6 copy=4"}},
	{name: "no time", input: " no time accumulated\n\n" + gprofHead, want: []string{"0 seconds:"}, note: "no time"},
	{
		name: "two profiles", input: "old kernel:\n" + gprofHead + gprofTop + gprofRest + "new kernel:\n" + gprofHead + gprofTop + gprofRest,
		want: []string{"[old kernel] " + gprofWhole[0], "[new kernel] " + gprofWhole[0]},
	},
	{name: "two under one header", input: gprofHead + gprofTop + gprofRest + gprofTop, failure: "in:5: gprof's cumulative time falls"},
	{name: "no name", input: gprofHead + " 60.00 6.00 6.00\n" + gprofRest, failure: "in:3: this gprof row names no function"},
}

func TestGprof(t *testing.T) { checkExamples(t, gprofExamples) }

func TestGprofTellsAKernelByItsNames(t *testing.T) {
	kernel := mustRead(t, gprofHead+" 50.00 1.00 1.00 cpu_idle\n 50.00 2.00 1.00 copyout\n")
	equal(t, []string{": cpu_idle* 1s", ": copyout* 1s"}, stacks(kernel.Recording().Runs[0]))
	program := mustRead(t, gprofHead+" 50.00 1.00 1.00 schedule\n 50.00 2.00 1.00 memcpy\n")
	equal(t, []string{": schedule 1s", ": memcpy 1s"}, stacks(program.Recording().Runs[0]))
}
