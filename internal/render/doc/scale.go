package doc

import (
	"math"
	"strconv"
	"strings"

	"lull/analyze"
	"lull/internal/text/units"
	"lull/recording"
)

// A Scale writes the figures of one column in one unit, with aligned decimals.
type Scale struct {
	Unit     string  `json:"unit"`
	Factor   float64 `json:"factor"`
	Decimals int     `json:"decimals"`
}

// pick returns the first unit in which the largest figure is at least floor.
func pick(largest, floor float64, choices ...Scale) Scale {
	for len(choices) > 1 && largest > 0 && largest*choices[0].Factor < floor {
		choices = choices[1:]
	}
	scale := choices[0]
	for limit := 100.0; scale.Decimals < 3 && largest*scale.Factor < limit; limit /= 10 {
		scale.Decimals++
	}
	return scale
}

func unit(name string, factor float64) Scale { return Scale{Unit: name, Factor: factor} }

func timeScale(largest float64) Scale {
	return pick(largest, 0.5, unit("s", 1), unit("ms", 1e3), unit("µs", 1e6), unit("ns", 1e9))
}

// CostScale suits costs of up to largest seconds for one unit of work.
func CostScale(largest float64, workUnit string) Scale {
	if workUnit == recording.UnitBytes {
		return pick(largest, 0.5, unit("s/B", 1), unit("s/kB", 1e3), unit("s/MB", 1e6), unit("s/GB", 1e9), unit("ms/GB", 1e12))
	}
	scale := timeScale(largest)
	scale.Unit += "/" + strings.TrimSuffix(workUnit, "s")
	return scale
}

// DiffScale suits the costs of both sides of a diff, of which one may be far smaller.
func DiffScale(diff *analyze.Diff) Scale {
	total := SumCauses(diff.Causes)
	scale := CostScale(max(total.BaseCost, total.NewCost), diff.New.Work.Unit)
	if smaller := min(total.BaseCost, total.NewCost) * scale.Factor; smaller > 0 && smaller*math.Pow10(scale.Decimals) < 30 {
		scale.Decimals++
	}
	return scale
}

// RateScale suits throughputs of up to largest units of work a second.
func RateScale(largest float64, workUnit string) Scale {
	if workUnit == recording.UnitBytes {
		return pick(largest, 10, unit("GB/s", 1e-9), unit("MB/s", 1e-6), unit("kB/s", 1e-3), unit("B/s", 1))
	}
	return pick(largest, 0, unit(workUnit+"/s", 1))
}

// Format writes a figure without its unit.
func (s Scale) Format(value float64) string {
	step := math.Pow10(s.Decimals)
	rounded := math.Round(value*s.Factor*step) / step
	if rounded == 0 {
		rounded = 0 // and not -0
	}
	if s.Decimals == 0 {
		return units.Number(rounded)
	}
	return strconv.FormatFloat(rounded, 'f', s.Decimals, 64)
}

// signed puts a plus before a figure that is above zero as written.
func signed(figure string) string {
	if strings.HasPrefix(figure, "-") || !strings.ContainsAny(figure, "123456789") {
		return figure
	}
	return "+" + figure
}

// ChangeRange writes an interval of a change in throughput; "" if there is none.
func ChangeRange(interval *analyze.Interval) string {
	if interval == nil {
		return ""
	}
	return Change(interval.Low) + " to " + Change(interval.High)
}

// Change writes a ratio as a percentage with a sign, or from tenfold on as a factor.
func Change(ratio float64) string {
	if ratio >= 9 {
		return "×" + units.Number(math.Round(1+ratio))
	}
	return signed(units.Percent(ratio))
}
