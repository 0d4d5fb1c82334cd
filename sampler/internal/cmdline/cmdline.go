// Package cmdline finds the words of a command line that may name files. It looks at no file.
package cmdline

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Kind says how sure it is that a word names a file, and what for.
type Kind int

// The kinds of word.
const (
	// Word names a file only if one of that name exists.
	Word Kind = iota
	// Path has a slash, so it may name a file that is yet to be made.
	Path
	// Data follows an option that names what a tool works on, such as "of=".
	Data
	// Output is where a script sends a command's standard output.
	Output
	// Joined is a file that a shell writes its own process id to, as when it joins a cgroup.
	Joined
)

// A Name is a word, made absolute but not cleaned, since ".." may follow a link.
type Name struct {
	Path string
	Kind Kind
}

const (
	maxNames   = 256
	maxNesting = 4
	maxPath    = 4096
)

var (
	shells       = strings.Fields("sh ash bash dash ksh zsh su runuser flock")
	dataOptions  = strings.Fields("if of --filename --directory")
	scriptOption = regexp.MustCompile(`^-[a-z]*c$`)
	// quotedPath matches an absolute path in the text of a program, such as open("/mnt/data").
	quotedPath = regexp.MustCompile(`["'](/[^"'\s]+)["']`)
)

type finder struct {
	dir   string
	names []Name
}

// Names returns the possible files of a command that runs in dir, in order. Programs and shell scripts are left out.
func Names(args []string, dir string) []Name {
	f := finder{dir: dir}
	f.command(args, 0)
	return f.names
}

// command finds the names in a program's arguments, among which may be another command, as after nice.
func (f *finder) command(args []string, nesting int) {
	shell := false
	for i, arg := range args {
		switch {
		case slices.Contains(shells, path.Base(arg)):
			shell = true
		case i == 0:
		case shell && scriptOption.MatchString(args[i-1]):
			if parameters := args[i+1:]; nesting < maxNesting {
				f.script(arg, parameters, nesting+1)
				if len(parameters) > 1 { // the script may pass them on as "$@"
					f.command(slices.Concat([]string{""}, parameters[1:]), nesting+1)
				}
			}
			return
		case slices.Contains(shells, path.Base(args[i-1])): // its script, a user or a lock
		default:
			f.argument(arg)
		}
	}
}

func (f *finder) argument(arg string) {
	if quoted := quotedPath.FindAllStringSubmatch(arg, maxNames); quoted != nil {
		for _, match := range quoted {
			f.add(match[1], Path)
		}
		return
	}
	if option, value, found := strings.Cut(arg, "="); found && !strings.Contains(option, "/") {
		if arg = value; slices.Contains(dataOptions, option) {
			f.add(value, Data)
			return
		}
	} else if len(arg) > 2 && arg[0] == '-' && arg[2] == '/' {
		arg = arg[2:]
	}
	switch {
	case strings.HasPrefix(arg, "-"):
	case strings.Contains(arg, "/"):
		f.add(arg, Path)
	default:
		f.add(arg, Word)
	}
}

func (f *finder) add(word string, kind Kind) {
	// What a variable holds is not known here.
	if word == "" || len(word) > maxPath || len(f.names) >= maxNames || strings.ContainsAny(word, "$\n") || word[0] == '~' {
		return
	}
	if word = f.absolute(word); word != "" {
		f.names = append(f.names, Name{word, kind})
	}
}

// absolute returns "" for a relative path if the working folder is not known.
func (f *finder) absolute(word string) string {
	switch {
	case path.IsAbs(word):
		return word
	case f.dir == "":
		return ""
	}
	return f.dir + "/" + word
}
