package units

import (
	"testing"

	"lull/recording"
)

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{Number(-1234567.8), "-1,234,568"}, {Number(-123), "-123"}, {Number(12.34), "12.3"}, {Number(0.0123), "0.012"},
		{Size(4096), "4 KiB"}, {Size(1536 << 10), "1.50 MiB"},
		{Rate(812e6, "bytes"), "812 MB/s"}, {Rate(999.9e6, "bytes"), "1.00 GB/s"}, {Rate(5000, "ops"), "5,000 ops/s"},
		{Seconds(9e-6), "9 µs"}, {Seconds(4000), "4,000 s"}, {Seconds(0), "0 s"},
		{Percent(0.776), "78%"}, {Percent(-0.004), "-0.4%"}, {Percent(-1e-9), "0%"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestParseWork(t *testing.T) {
	for text, want := range map[string]recording.Work{
		"16GiB": {Amount: 16 << 30, Unit: "bytes"}, "4k": {Amount: 4096, Unit: "bytes"}, "1.5 MB": {Amount: 1.5e6, Unit: "bytes"},
		"512": {Amount: 512, Unit: "bytes"}, "5000ops": {Amount: 5000, Unit: "ops"}, "3 Rows": {Amount: 3, Unit: "rows"},
	} {
		if got, err := ParseWork(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-4k", "lots", "1e999", "9999999PiB", "4k4"} {
		if got, err := ParseWork(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
	for _, text := range []string{"5ops", "0.5"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q was read as the size %d", text, got)
		}
	}
}

func TestASumThatIsWholeButForRoundingIsWrittenWhole(t *testing.T) {
	if got := Number(63.99999999999999) + " " + Number(64.00000000000001) + " " + Number(64.01); got != "64 64 64.0" {
		t.Error(got)
	}
}
