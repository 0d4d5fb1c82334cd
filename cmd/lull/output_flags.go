package main

import (
	"io"
	"strings"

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
	cmd.Flags().Var((*byFlag)(&f.detail), "by", "list every file, socket, lock, device, process, function or call")
	_ = cmd.RegisterFlagCompletionFunc("by", cobra.FixedCompletions([]string{"file", "socket", "lock", "device", "process", "function", "call"}, cobra.ShellCompDirectiveNoFileComp))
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

// byFlag may be given several times, or with several kinds.
type byFlag doc.Detail

func (*byFlag) Type() string   { return "KIND" }
func (*byFlag) String() string { return "" }

func (f *byFlag) Set(kinds string) error {
	for kind := range strings.SplitSeq(kinds, ",") {
		if err := (*doc.Detail)(f).Add(doc.By(kind)); err != nil {
			return err
		}
	}
	return nil
}
