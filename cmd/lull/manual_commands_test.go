//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// An example is a command line of the manual, and the output that is shown for it.
type example struct{ line, output string }

// examplesIn splits a block at its prompts. Each line of a block without any is an example.
func examplesIn(block string) (examples []example) {
	prompted := strings.HasPrefix(block, "$ ")
	for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", "")) {
		if typed, found := strings.CutPrefix(line, "$ "); found || !prompted {
			examples = append(examples, example{line: strings.TrimSpace(typed)})
		} else {
			examples[len(examples)-1].output += line
		}
	}
	return examples
}

var runsLull = regexp.MustCompile(`(^|sudo |bisect run |[|;&] )(bin/)?lull `)

// callsIn returns the arguments of each lull in a command line. Every variable is 1.
func callsIn(t *testing.T, line string) (calls [][]string) {
	t.Helper()
	if !runsLull.MatchString(line) {
		return nil
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	shell := &expand.Config{Env: expand.FuncEnviron(func(string) string { return "1" })}
	syntax.Walk(script, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		var words []string
		for _, word := range call.Args {
			text, err := expand.Literal(shell, word)
			if err != nil {
				text = "1" // the output of another command
			}
			words = append(words, text)
		}
		if at := slices.IndexFunc(words, func(word string) bool { return word == "lull" || word == "bin/lull" }); at >= 0 {
			calls = append(calls, words[at+1:])
		}
		return true
	})
	return calls
}

// usable checks a command line as far as Lull does before it acts.
func usable(args []string) error {
	command, rest, err := newRoot(&console{}).Find(args)
	if err != nil {
		return err
	}
	command.DisableFlagParsing = false // a gate parses its own flags, as it runs
	command.InitDefaultHelpFlag()
	if err := command.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
}

func everyCommand(root *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{root}
	for _, command := range root.Commands() {
		all = append(all, everyCommand(command)...)
	}
	return all
}

func TestManualCommandsParse(t *testing.T) {
	blocks := map[string][]string{}
	for _, p := range manual(t) {
		blocks[p.path] = p.blocks
	}
	for _, command := range everyCommand(newRoot(&console{})) {
		blocks[command.CommandPath()+" --help"] = []string{command.Example}
	}
	checked := 0
	for place, texts := range blocks {
		for _, text := range texts {
			for _, e := range examplesIn(text) {
				for _, args := range callsIn(t, e.line) {
					checked++
					if err := usable(args); err != nil {
						t.Errorf("%s: %s: %v", place, e.line, err)
					}
				}
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d command lines were found", checked)
	}
	for _, wrong := range []string{"lull dif a b", "lull diff --nonsense a b", "lull report a b", "sudo lull attach --pid x", "lull daemon nonsense"} {
		if usable(callsIn(t, wrong)[0]) == nil {
			t.Errorf("%s passes", wrong)
		}
	}
}

// othersFlags belong to other tools.
var othersFlags = []string{"--cpus", "--memory"}

// A command in a sentence may lack its operands, so only its names are checked.
func TestManualNamesRealCommandsAndFlags(t *testing.T) {
	root := newRoot(&console{})
	for _, p := range manual(t) {
		for _, span := range p.spans {
			words, candidates := strings.Fields(span), everyCommand(root)
			if strings.HasPrefix(span, "lull ") {
				command, _, err := root.Find(words[1:])
				if err != nil {
					t.Errorf("%s: %s: %v", p.path, span, err)
				}
				candidates = []*cobra.Command{command}
			} else if !strings.HasPrefix(span, "--") {
				continue
			}
			for _, word := range words {
				if word == "--" {
					break
				}
				name, _, _ := strings.Cut(word, "=")
				isFlag := strings.HasPrefix(name, "--") && !strings.HasSuffix(name, "-") && name != "--help" && !slices.Contains(othersFlags, name)
				if isFlag && !slices.ContainsFunc(candidates, func(c *cobra.Command) bool { return c.Flag(name[2:]) != nil }) {
					t.Errorf("%s: %s: there is no flag %s", p.path, span, name)
				}
			}
		}
	}
}

// Examples whose inputs are at hand are run: the historical cases, and files that the manual shows with cat.
func TestManualShowsRealOutput(t *testing.T) {
	pages, folder := manual(t), t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(repository+"/internal/importer/testdata/history")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	ran := 0
	for _, p := range pages {
		for _, block := range p.blocks {
			for _, e := range examplesIn(block) {
				if name, shown := strings.CutPrefix(e.line, "cat "); shown && e.output != "" {
					if err := os.WriteFile(filepath.Base(name), []byte(e.output), 0o600); err != nil {
						t.Fatal(err)
					}
				}
				if !strings.HasPrefix(e.line, "lull ") || !strings.HasSuffix(e.line, ".txt") || e.output == "" {
					continue
				}
				ran++
				printed := ask(t, "", callsIn(t, e.line)[0]...)
				if err := holds(printed.out, e.output); err != nil {
					t.Errorf("%s: %s: %v in\n%s%s", p.path, e.line, err, printed.out, printed.err)
				}
			}
		}
	}
	if ran == 0 {
		t.Error("no example was run")
	}
}

// holds checks that output has what is shown of it, where a line of "..." stands for any lines.
func holds(output, shown string) error {
	for part := range strings.SplitSeq(shown, "...\n") {
		var found bool
		if _, output, found = strings.Cut(output, strings.TrimSpace(part)); !found {
			return fmt.Errorf("%q is not", part)
		}
	}
	return nil
}
