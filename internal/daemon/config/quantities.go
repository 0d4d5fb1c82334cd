package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"lull/internal/text/units"
)

const day = 24 * time.Hour

// A Duration is written as in 90s, 1h30m or 7d.
type Duration struct{ time.Duration }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (d *Duration) UnmarshalYAML(node *yaml.Node) (err error) {
	if text, inDays := strings.CutSuffix(node.Value, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(text, 10, 16)
		d.Duration = time.Duration(days) * day
	} else {
		d.Duration, err = time.ParseDuration(node.Value)
	}
	if err != nil {
		return fmt.Errorf("line %d: %q is not a time such as 90s, 12h or 7d", node.Line, node.Value)
	}
	return nil
}

// A Size is in bytes, and is written as in 500MB or 2GiB.
type Size int64

// UnmarshalYAML implements [yaml.Unmarshaler].
func (s *Size) UnmarshalYAML(node *yaml.Node) error {
	bytes, err := units.ParseSize(node.Value)
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	*s = Size(bytes)
	return nil
}

// A Percent is a ratio, and is written as in 1% or 1.
type Percent float64

// UnmarshalYAML implements [yaml.Unmarshaler].
func (p *Percent) UnmarshalYAML(node *yaml.Node) error {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(node.Value, "%"), 64)
	if err != nil {
		return fmt.Errorf("line %d: %q is not a percentage such as 1%%", node.Line, node.Value)
	}
	*p = Percent(percent / 100)
	return nil
}
