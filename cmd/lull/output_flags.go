package main

import (
	"io"

	"github.com/spf13/cobra"

	"lull/internal/render"
	"lull/internal/render/doc"
)

// outputFlags choose the form of a report or a diff.
type outputFlags struct {
	format formatFlag
	json   bool
	detail doc.Detail
}

func (f *outputFlags) register(cmd *cobra.Command) {
	cmd.Flags().Var(&f.format, "format", "text (the default), json, markdown or benchstat")
	cmd.Flags().BoolVar(&f.json, "json", false, "short for --format json")
	cmd.Flags().BoolVar(&f.detail.All, "all", false, "show every row, setting and table")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
}

// options returns how to render to w.
func (f *outputFlags) options(w io.Writer) render.Options {
	options := render.Options{Format: render.Format(f.format), Detail: f.detail, Color: render.WantsColor(w)}
	if f.json {
		options.Format = render.JSON
	}
	return options
}

type formatFlag render.Format

func (*formatFlag) Type() string     { return "FORMAT" }
func (f *formatFlag) String() string { return string(*f) }

func (f *formatFlag) Set(name string) error {
	format, err := render.ParseFormat(name)
	*f = formatFlag(format)
	return err
}
