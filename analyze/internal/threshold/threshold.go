// Package threshold holds the thresholds that several stages share. One that a single
// stage or finding uses is at the top of the file that uses it, in the same form.
package threshold

// Shares of the wall time, or of a change.
const (
	Slight     = 0.02 // less changes no figure that is shown
	Noticeable = 0.1  // worth a line: less would not change what anyone does next
	Clear      = 0.2  // enough to name a culprit, being twice what noise makes noticeable
	Large      = 0.3  // enough to call the workload bound by it
	Full       = 0.85 // of a CPU, a disk or a limit: so much that it sets the pace
)

// Amounts, in bytes.
const (
	LeastBytes   = 64 << 10 // less is a few pages of metadata
	StartUpBytes = 4 << 20  // more than an interpreter reads to start
	Sizeable     = 8 << 20  // stands out from starting up and from the machine's background writes
)

// How many times one amount is another.
const (
	Same         = 1.15 // within it, a count or a time has not changed
	Drift        = 1.3  // what a CPU's clock, its caches and a shared host make of the same work
	ClearlyMore  = 1.5  // beyond any noise
	ChangedCount = 2    // what a count must have grown by to be told
)

// Sigmas is the number of standard deviations from which a difference is not chance.
const Sigmas = 3

// FewEvents is the number of system calls or faults that starting up may make, and FewSamples the number below which a mean is one's.
const FewEvents, FewSamples = 1000, 5

// FewRequests is the number of requests below which means say little.
const FewRequests = 50

// Changes in throughput, as ratios.
const (
	DefaultMargin = 0.05 // within it, two sides are the same
	LoneNoise     = 0.15 // below it, one run a side proves nothing
)

// Times, in seconds.
const (
	LongestSwitch = 25e-6 // the most CPU time that coming onto a CPU, or leaving it, is taken to cost
	LoneJitter    = 0.005 // what starting a process can vary by
	LoneHiccup    = 0.025 // what one turn of another task can add; it may double a short run
)
