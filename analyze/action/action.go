// Package action describes what can be done about a finding, as data.
package action

// A Kind says what an Action changes.
type Kind string

// The kinds of Action.
const (
	KindSetting Kind = "setting" // the machine, or the workload's surroundings
	KindProgram Kind = "program" // the workload itself
	KindMeasure Kind = "measure" // nothing but the next measurement
)

// An Action is one thing to try. It never writes to the user's data, and never takes from a task that does the workload's work.
type Action struct {
	Kind Kind `json:"kind"`
	// Text says it in a sentence or two.
	Text string `json:"text"`
	// Setting is nil unless the action is about one setting.
	Setting *Setting `json:"setting,omitempty"`
	// Command does it in a shell. It is "" unless it only measures, or the write is known to be safe.
	Command string `json:"command,omitempty"`
	// TradeOff says what is given up, if anything.
	TradeOff string `json:"trade_off,omitempty"`
	// TakesFrom names the other programs that it slows on purpose.
	TakesFrom []string `json:"takes_from,omitempty"`
	// MaxGain is the share of the wall time that it can save at most, or 0 if that is not known.
	MaxGain float64 `json:"max_gain,omitempty"`
}

// A Setting is one of the kernel's files, by the kernel's name for it. What is not known is "".
type Setting struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"`
	Present string `json:"present,omitempty"`
	// Proposed is set only together with the action's Command.
	Proposed string `json:"proposed,omitempty"`
}
