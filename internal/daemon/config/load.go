package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"
)

const maxFileSize = 1 << 20

// Load reads the file at path, or returns the defaults if path is empty.
// An error in the file begins with "PATH:LINE:".
func Load(path string) (Config, error) {
	if path == "" {
		return Default(), nil
	}
	text, err := readTrusted(path)
	if err != nil {
		return Config{}, err
	}
	config, err := parse(text)
	if err != nil {
		return Config{}, errors.New(plainly(path, err))
	}
	return config, nil
}

// readTrusted refuses a file that another user can change, since it can name commands to run.
func readTrusted(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	if info.Mode().IsRegular() && (info.Mode()&0o022 != 0 || owner != 0 && owner != os.Geteuid()) {
		return nil, fmt.Errorf("%s: other users can change it, and it can start commands: make it yours, with mode 0644 or 0600", path)
	}
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err == nil && len(text) > maxFileSize {
		err = fmt.Errorf("%s: it is over %d MiB", path, maxFileSize>>20)
	}
	return text, err
}

func parse(text []byte) (Config, error) {
	config := Default()
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil && !errors.Is(err, io.EOF) {
		return config, err
	}
	var root, extra yaml.Node
	if err := decoder.Decode(&extra); err == nil {
		return config, fmt.Errorf("line %d: a second document begins here, and only one is read", extra.Line)
	} else if !errors.Is(err, io.EOF) {
		return config, err
	}
	if err := yaml.Unmarshal(text, &root); err != nil {
		return config, err
	}
	if fault := config.check(); fault != nil {
		return config, fmt.Errorf("line %d: %w", lineOf(&root, fault.path), fault.err)
	}
	return config, nil
}

// lineOf follows keys and indexes as far as the document has them.
func lineOf(node *yaml.Node, path []any) int {
	if node.Kind == yaml.DocumentNode {
		node = node.Content[0]
	}
	for i, child := range node.Content {
		switch {
		case len(path) == 0:
		case node.Kind == yaml.SequenceNode && path[0] == i:
			return lineOf(child, path[1:])
		case node.Kind == yaml.MappingNode && i%2 == 0 && path[0] == child.Value:
			return lineOf(node.Content[i+1], path[1:])
		}
	}
	return max(node.Line, 1)
}

var (
	linePrefix = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)
	unknownKey = regexp.MustCompile(`field (.*) not found in type \S+`)
	wrongType  = regexp.MustCompile(`cannot unmarshal .* into (\[\]|config\.|string|)\S*$`)
	wanted     = map[string]string{"[]": "a list, such as [a, b]", "config.": "keys with values", "string": "one value", "": "a number"}
)

// plainly rewrites the parser's complaints, which speak of Go's types.
func plainly(path string, err error) string {
	complaints := []string{err.Error()}
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		complaints = several.Errors
	}
	for i, text := range complaints {
		prefix := linePrefix.FindStringSubmatch(text)
		text = unknownKey.ReplaceAllString(text[len(prefix[0]):], `there is no key "$1" here`)
		if match := wrongType.FindStringSubmatch(text); match != nil {
			text = "this must be " + wanted[match[1]]
		}
		// The parser leaves out the number of the first line.
		complaints[i] = fmt.Sprintf("%s:%s: %s", path, max(prefix[1], "1"), text)
	}
	return strings.Join(complaints, "\n")
}
