//go:build manuals

package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

func init() { commands = append(commands, newManuals) }

// The build tag keeps a Markdown parser and a YAML library out of the shipped program.
func newManuals(*console) *cobra.Command {
	return &cobra.Command{
		Use:    "manuals DIR",
		Short:  "Write the man pages",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			root.DisableAutoGenTag = true
			escapeHelp(root)
			return doc.GenManTree(root, &doc.GenManHeader{Source: "Lull " + version, Manual: "Lull manual"}, args[0])
		},
	}
}

// Cobra reads help as Markdown, which would swallow <NAME> and take * and _ for emphasis.
var markdownEscaper = strings.NewReplacer(`\`, `\\`, "<", `\<`, "*", `\*`, "_", `\_`)

func escapeHelp(cmd *cobra.Command) {
	cmd.Long = markdownEscaper.Replace(cmd.Long)
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		flag.Usage = markdownEscaper.Replace(strings.ReplaceAll(flag.Usage, "`", ""))
	})
	for _, child := range cmd.Commands() {
		escapeHelp(child)
	}
}
