//go:build linux

package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"lull/collector"
)

// A budgetFlag is a collector.Options.Budget, given in percent.
type budgetFlag float64

func (*budgetFlag) Type() string { return "PCT" }

func (f *budgetFlag) String() string {
	if *f == 0 {
		return ""
	}
	return fmt.Sprintf("%.6g%%", 100*float64(*f))
}

func (f *budgetFlag) Set(text string) error {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || percent == 0 {
		return errors.New("want a percentage above 0, such as 3%")
	}
	*f = budgetFlag(percent / 100)
	return collector.Options{Budget: percent / 100}.Check()
}
