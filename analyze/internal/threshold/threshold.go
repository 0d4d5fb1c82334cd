// Package threshold holds the thresholds that several stages share. One that a single
// stage or finding uses is at the top of the file that uses it, in the same form.
package threshold

// Shares of the wall time, or of a change.
const (
	Noticeable = 0.1  // worth a line: less would not change what anyone does next
	Clear      = 0.2  // enough to name a culprit, being twice what noise makes noticeable
	Large      = 0.3  // enough to call the workload bound by it
	CPUBound   = 0.85 // on a CPU so much that no wait matters
)

// Amounts, in bytes.
const (
	LeastBytes   = 64 << 10 // less is a few pages of metadata
	StartUpBytes = 4 << 20  // more than an interpreter reads to start
	Sizeable     = 8 << 20  // stands out from starting up and from the machine's background writes
)

// FarLonger is how many times as long a run takes that is slower beyond any noise.
const FarLonger = 1.5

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
