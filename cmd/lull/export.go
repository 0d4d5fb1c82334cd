package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lull/analyze"
	"lull/internal/render/html"
	"lull/internal/render/otlp"
	"lull/internal/render/profile"
	"lull/internal/sudo"
	"lull/recording"
)

func init() { commands = append(commands, newExportCommand) }

type exportFlags struct {
	inputFlags
	out, format, only string
}

func newExportCommand(con *console) *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export [flags] -o OUT FILE [NEW]",
		Short: "Write a pprof or OpenTelemetry profile, folded stacks or an HTML page",
		Long: `Write a recording, or the difference between two, as a pprof profile, as folded
stacks or as one HTML page that opens offline. The format otlp is one recording's
profile for OpenTelemetry, as the body of an OTLP/HTTP request.`,
		Example: `  # Browse the wall time, idle time included
  lull export -o bad.pb.gz bad.lull && go tool pprof -top bad.pb.gz

  # Make a page that can be posted in public
  lull export --redact -o diff.html good.lull bad.lull

  # Draw a flame graph
  lull export --format folded -o - bad.lull | flamegraph.pl > bad.svg`,
		Args: wantFiles(2),
		RunE: withPrintableErrors(func(paths []string) error { return f.run(con, paths) }),
	}
	f.register(cmd)
	f.registerSides(cmd)
	cmd.Flags().StringVarP(&f.out, "output", "o", "", "write to `OUT`; - is standard output")
	cmd.Flags().StringVar(&f.format, "format", "", "the `FORMAT`: pprof, otlp, folded or html (default: by OUT's extension, else pprof)")
	cmd.Flags().StringVar(&f.only, "only", "", "keep one `GROUP` of causes in a profile: cpu or idle")
	return cmd
}

var exportExtensions = map[string]string{".otlp": "otlp", ".html": "html", ".htm": "html", ".folded": "folded", ".collapsed": "folded", ".txt": "folded"}

func (f *exportFlags) run(con *console, paths []string) error {
	f.format = cmp.Or(f.format, exportExtensions[strings.ToLower(filepath.Ext(f.out))], "pprof")
	if err := f.check(con, paths); err != nil {
		return err
	}
	in, err := f.load(con, paths, true)
	if err != nil {
		return err
	}
	// Nothing is written until all of it is known to be good.
	var content bytes.Buffer
	if err := f.encode(&content, in, len(paths) == 2 || in.twoSided()); err != nil {
		return err
	}
	if f.out == "-" {
		_, err = content.WriteTo(con.out)
		return err
	}
	mode := fs.FileMode(0o600) // it holds the names that make a recording private
	if f.redact {
		mode = 0o666
	}
	if err = writeWhole(f.out, content.Bytes(), mode); err == nil {
		return nil
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err // its path is a temporary one
	}
	return fmt.Errorf("cannot write %s: %w", f.out, err)
}

func (f *exportFlags) check(con *console, paths []string) error {
	stdout, isFile := con.out.(*os.File)
	switch {
	case f.out == "":
		return errors.New("say where to write with -o OUT; - is standard output")
	case !slices.Contains([]string{"pprof", "otlp", "folded", "html"}, f.format):
		return fmt.Errorf("unknown format %q: use pprof, otlp, folded or html", f.format)
	case !slices.Contains([]profile.Kind{"", profile.CPU, profile.Idle}, profile.Kind(f.only)):
		return fmt.Errorf("--only takes cpu or idle, not %q", f.only)
	case f.only != "" && f.format == "html":
		return errors.New("--only is for pprof, otlp and folded")
	case f.out == "-" && (f.format == "pprof" || f.format == "otlp") && isFile && term.IsTerminal(int(stdout.Fd())):
		return fmt.Errorf("a profile in %s is binary: send it to a file or a pipe", f.format)
	case f.out == "-":
		return nil
	}
	out, err := os.Stat(f.out)
	if err != nil || !out.Mode().IsRegular() {
		return nil // writing will tell what is wrong
	}
	for _, path := range paths {
		in, err := os.Stat(path)
		if stdin, isFile := con.in.(*os.File); isFile && path == "-" {
			in, err = stdin.Stat()
		}
		if err == nil && os.SameFile(in, out) {
			return fmt.Errorf("%s is an input: choose another output", f.out)
		}
	}
	// "export -o a.lull b.lull" is more likely a slip than a wish.
	if holdsRecording(f.out) {
		return fmt.Errorf("%s is a recording: choose another output", f.out)
	}
	return nil
}

func holdsRecording(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 8))
	return recording.Is(head)
}

func (f *exportFlags) encode(w io.Writer, in *inputs, compare bool) error {
	if f.format == "html" {
		next := in.next
		if !compare {
			next = nil
		}
		return html.Write(w, in.base, next, html.Options{Analysis: in.options})
	}
	options := profile.Options{Kind: profile.Kind(f.only)}
	if started := in.next.Runs[0].Started; !started.IsZero() {
		options.Start = started.Add(max(in.next.Runs[0].Start(), in.options.New.From))
	}
	if compare {
		if f.format == "otlp" {
			return errors.New("otlp cannot hold a difference: export each side by itself")
		}
		diff, err := analyze.Compare(in.base, in.next, in.options)
		if err != nil {
			return err
		}
		if f.format == "folded" {
			return profile.FoldedDiff(w, diff, options)
		}
		return profile.PprofDiff(w, diff, options)
	}
	report, err := analyze.Explain(in.base, in.options)
	if err != nil {
		return err
	}
	switch f.format {
	case "folded":
		return profile.Folded(w, report, options)
	case "otlp":
		_, err := w.Write(otlp.Profiles(otlp.Source{Host: in.base.Runs[0].Host, Version: version}, report, options).Body)
		return err
	}
	return profile.Pprof(w, report, options)
}

// writeWhole leaves either the old file or all of the new one. A pipe or a character device is written to.
func writeWhole(path string, content []byte, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil {
		if info.Mode().Type() == fs.ModeDevice {
			return errors.New("it is a block device")
		}
		// Opening through a link leaves it to the kernel to refuse one that another user planted.
		old, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() || path == "/dev/stdout" {
			_, err = old.Write(content)
			return cmp.Or(err, old.Close())
		}
		old.Close()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	// Unlike os.CreateTemp, this leaves the mode to the caller and the umask.
	temporary := filepath.Join(filepath.Dir(path), ".lull-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	sudo.HandOver(file)
	_, err = file.Write(content)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
