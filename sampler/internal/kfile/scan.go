//go:build linux

package kfile

import "bytes"

// Line splits off the first line.
func Line(text []byte) (line, rest []byte) {
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return text[:end], text[end+1:]
	}
	return text, nil
}

// Word splits off the first run of characters other than space. It is empty at the end of the text.
func Word(text []byte) (word, rest []byte) {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[start:end], text[end:]
}

// Number splits off the first word if it is a decimal number.
func Number(text []byte) (value uint64, rest []byte, ok bool) {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for ; end < len(text) && text[end]-'0' <= 9; end++ {
		value = value*10 + uint64(text[end]-'0')
	}
	if end == start || end < len(text) && text[end] > ' ' {
		return 0, text, false
	}
	return value, text[end:], true
}

// Numbers fills values with the numbers that lead the text, and returns how many it found.
func Numbers(text []byte, values []uint64) int {
	for i := range values {
		var ok bool
		if values[i], text, ok = Number(text); !ok {
			return i
		}
	}
	return len(values)
}

// Field returns the number on the first line that begins with the word key.
func Field(text []byte, key string) (uint64, bool) {
	for len(text) > 0 {
		var line []byte
		line, text = Line(text)
		if word, rest := Word(line); string(word) == key {
			value, _, ok := Number(rest)
			return value, ok
		}
	}
	return 0, false
}

// Growth returns how much a counter grew between two readings. A fall from
// near the top of 32 bits to near 0 is a wrap. Any other fall is a reset, across
// which the growth is unknown and given as 0.
func Growth(before, now uint64) uint64 {
	if now >= before {
		return now - before
	}
	if wrapped := uint32(now) - uint32(before); before < 1<<32 && wrapped < 1<<28 {
		return uint64(wrapped)
	}
	return 0
}
