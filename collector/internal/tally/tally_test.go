package tally

import (
	"testing"

	"lull/recording"
)

func TestIOBecomesActivity(t *testing.T) {
	c := Counters{MinorFaults: 7, MajorFaults: 8, UserTime: 9, SystemTime: 10, CPUTime: 11}
	c.ParseIO([]byte("rchar: 1\nwchar: 2\nsyscr: 3\nsyscw: 4\nread_bytes: 5\nwrite_bytes: 18446744073709551615\ncancelled_write_bytes: 99\n"))
	want := recording.Activity{
		Thread: 3, ReadBytes: 1, WriteBytes: 2, ReadCalls: 3, WriteCalls: 4, DiskRead: 5, DiskWritten: 1<<64 - 1,
		MinorFaults: 7, MajorFaults: 8, User: 9, System: 10, CPU: 11,
	}
	if got := c.Activity(3); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCountersNeverFall(t *testing.T) {
	c, partial := Counters{ReadBytes: 10, WriteBytes: 5}, Counters{WriteBytes: 8}
	if got := partial.Beyond(c); got != (Counters{WriteBytes: 3}) {
		t.Errorf("the growth is %v", got)
	}
	if c.Raise(partial); c != (Counters{ReadBytes: 10, WriteBytes: 8}) {
		t.Errorf("raised to %v", c)
	}
}

func TestParseCgroup(t *testing.T) {
	for text, want := range map[string]string{
		"0::/a/b:c\n":                            "/a/b:c",
		"0::/\n":                                 "/",
		"2:cpu:/x\n1:name=systemd:/unit\n0::/\n": "/unit",
		"2:cpu:/x\n1:name=systemd:/unit\n0::/deep\n": "/deep",
		"2:cpu:/x\n": "",
		"":           "",
	} {
		if got := ParseCgroup(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
