package fio

import (
	"math"
	"regexp"
	"strings"

	"lull/internal/importer/scan"
)

const fioAmount = `(\d+(?:[.,]\d+)* ?[kKMGTP]?i?)`

var (
	fioNewFlow = regexp.MustCompile(`IOPS=` + fioAmount + `, BW=` + fioAmount + `B/s \(` + fioAmount + `B/s\) ?\([^/]*/(` + scan.Decimal + `)msec\)`)
	fioOldFlow = regexp.MustCompile(`io= ?` + fioAmount + ` ?B, bw= ?` + fioAmount + ` ?B/s,(?: iops= ?` + fioAmount + ` ?,)? runt= ?(` + scan.Decimal + `)msec`)
	fioSummary = regexp.MustCompile(`^(READ|WRITE|TRIM|MIXED): (?:bw=` + fioAmount + `B/s \(` + fioAmount + `B/s\)|io=` + fioAmount + `B, aggrb=` + fioAmount + `B/s)` +
		`(?:.*(?:run=\d+-|maxt=)(\d+)msec)?`)
	notDigit   = regexp.MustCompile(`\D`)
	fioGrouped = regexp.MustCompile(`^\d{1,3}(?:,\d{3})+(?:\D|$)`)
)

// fioRate reads a rate that fio 3 prints twice, taking the one with more precision.
func fioRate(first, second string) float64 {
	digits := func(text string) float64 { return scan.Number(notDigit.ReplaceAllString(text, "")) }
	if digits(second) > digits(first) {
		first = second
	}
	if strings.HasSuffix(first, "i") {
		return fioFigure(first, scan.KiB)
	}
	return fioFigure(first, 1000)
}

func fioFigure(text string, base float64) float64 {
	value, _ := scan.Scaled(strings.ReplaceAll(text, " ", ""), base)
	return value
}

// oldFioFigure is fioFigure for the versions that group thousands.
func oldFioFigure(text string, base float64) float64 {
	if fioGrouped.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	return fioFigure(text, base)
}

// oldFioFlow reads the figures of fio 1 and 2, in which KB is 1024 bytes. Some
// versions print bytes a millisecond as KiB/s, which the amount and the time give away.
func oldFioFlow(amount, rate, milliseconds string) fioFlow {
	flow := fioFlow{rate: oldFioFigure(rate, scan.KiB), seconds: scan.Number(milliseconds) / 1e3}
	if flow.seconds > 0 && strings.HasSuffix(rate, "i") {
		mean, lower := oldFioFigure(amount, scan.KiB)/flow.seconds, flow.rate*1000/scan.KiB
		if math.Abs(lower-mean) < math.Abs(flow.rate-mean) {
			flow.rate = lower
		}
	}
	return flow
}

func parseFioFlow(line string) (fioFlow, bool) {
	line = scan.Squeeze(line)
	if m := fioNewFlow.FindStringSubmatch(line); m != nil {
		return fioFlow{iops: fioFigure(m[1], 1000), rate: fioRate(m[2], m[3]), seconds: scan.Number(m[4]) / 1e3}, true
	}
	if m := fioOldFlow.FindStringSubmatch(line); m != nil {
		flow := oldFioFlow(m[1], m[2], m[4])
		flow.iops = oldFioFigure(m[3], 1000)
		return flow, true
	}
	return fioFlow{}, false
}

// parseFioSummary reads a line that begins as fioSummary asks. Its seconds are 0 if they were cut off.
func parseFioSummary(line string) fioFlow {
	m := fioSummary.FindStringSubmatch(scan.Squeeze(line))
	if m[4] != "" {
		return oldFioFlow(m[4], m[5], m[6])
	}
	return fioFlow{rate: fioRate(m[2], m[3]), seconds: scan.Number(m[6]) / 1e3}
}
