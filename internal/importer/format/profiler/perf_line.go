package profiler

import (
	"path"
	"strings"

	"lull/internal/importer/scan"
	"lull/recording"
)

// A perfHeader is the first line of a sample:
//
//	PROCESS PID[/TID] [[CPU]] [MODE] [TIME:] [PERIOD] [EVENT:] [REST]
type perfHeader struct {
	process, event, rest string
	period               float64 // 0 if it is not printed
	stamped              bool
}

// maxProcessName is well above the kernel's 15 bytes.
const maxProcessName = 64

func cutWord(text string) (first, rest string) {
	text = scan.TrimIndent(text)
	for i := range len(text) {
		if text[i] == ' ' || text[i] == '\t' {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// parsePerfHeader tries each word as the process id, since a name may hold spaces and numbers.
func parsePerfHeader(line string) (perfHeader, bool) {
	line = scan.TrimIndent(line)
	if strings.HasPrefix(line, "#") || !strings.Contains(line, ":") {
		return perfHeader{}, false
	}
	_, rest := cutWord(line)
	for rest != "" && len(line)-len(rest) <= maxProcessName {
		process := line[:len(line)-len(rest)]
		var id string
		id, rest = cutWord(rest)
		if pid, tid, both := strings.Cut(id, "/"); isPerfID(pid) && (!both || isPerfID(tid)) {
			if header, ok := parsePerfFields(rest); ok {
				header.process = process
				return header, true
			}
		}
	}
	return perfHeader{}, false
}

func isPerfID(text string) bool { return text == "-1" || scan.IsInteger(text) }

func parsePerfFields(text string) (header perfHeader, ok bool) {
	field, rest := cutWord(text)
	if len(field) > 2 && field[0] == '[' && isPerfID(strings.Trim(field, "[]")) {
		field, rest = cutWord(rest)
	}
	if field != "" && strings.Trim(field, "KUHGgMESp") == "" { // -F +misc
		field, rest = cutWord(rest)
	}
	if stamp, colon := strings.CutSuffix(field, ":"); colon {
		if whole, fraction, _ := strings.Cut(stamp, "."); scan.IsInteger(whole) && scan.IsInteger(fraction) {
			header.stamped, header.rest = true, rest
			field, rest = cutWord(rest)
		}
	}
	var period string
	if scan.IsInteger(field) {
		period = field
		field, rest = cutWord(rest)
	}
	event, colon := strings.CutSuffix(field, ":")
	if !colon || event == "" || scan.IsDigit(event[0]) {
		if field == "" {
			header.period = scan.Number(period)
		}
		return header, header.stamped
	}
	header.event, header.rest, header.period = event, rest, scan.Number(period)
	if header.stamped || scan.IsBlank(rest) {
		return header, true
	}
	_, ok = parsePerfFrame(rest)
	return header, ok
}

// parsePerfFrame reads "ADDRESS SYMBOL[+OFFSET] (MODULE)". Only a line that begins with a tab may lack the module.
func parsePerfFrame(line string) (recording.Frame, bool) {
	address, rest := cutWord(line)
	if !isHex(address) {
		return recording.Frame{}, false
	}
	function, module, ok := cutModule(strings.TrimSpace(rest))
	if !ok && line[0] != '\t' {
		return recording.Frame{}, false
	}
	if at := strings.LastIndexByte(function, '+'); at > 0 && strings.HasPrefix(function[at:], "+0x") {
		function = function[:at]
	}
	if function == "" {
		function = recording.UnknownFunction
	}
	frame := moduleFrame(function, module)
	if len(address) == 16 && strings.HasPrefix(address, "ff") && module != "[vsyscall]" {
		frame.Kernel = true
	}
	if frame.Kernel {
		frame.Module = strings.Trim(frame.Module, "[]")
	}
	return frame, true
}

// moduleFrame tells the kernel and its modules by the name of a function's file.
func moduleFrame(function, file string) recording.Frame {
	base := path.Base(file)
	switch {
	case strings.HasPrefix(base, "[kernel"), strings.HasPrefix(base, "[guest.kernel"), strings.HasPrefix(base, "vmlinux"):
		return recording.Frame{Function: function, Kernel: true}
	case strings.HasSuffix(base, ".ko"), strings.Contains(base, ".ko."):
		name, _, _ := strings.Cut(base, ".ko")
		return recording.Frame{Function: function, Module: name, Kernel: true}
	case file == "[unknown]", file == "inlined":
		file = ""
	}
	return recording.Frame{Function: function, Module: file}
}

// cutModule splits off the last parentheses, which may nest as in "(/lib/a.so (deleted))".
func cutModule(text string) (function, module string, ok bool) {
	if !strings.HasSuffix(text, ")") {
		return text, "", false
	}
	depth := 0
	for i := len(text) - 1; i >= 0; i-- {
		switch text[i] {
		case ')':
			depth++
		case '(':
			if depth--; depth > 0 {
				continue
			}
			if i > 0 && text[i-1] != ' ' {
				return text, "", false // a C++ signature
			}
			return strings.TrimSpace(text[:i]), text[i+1 : len(text)-1], true
		}
	}
	return text, "", false
}

func isHex(text string) bool {
	for i := range len(text) {
		if c := text[i]; !scan.IsDigit(c) && (c < 'a' || c > 'f') {
			return false
		}
	}
	return text != "" && len(text) <= 16
}
