package benchmark

import "testing"

func TestBlockSizes(t *testing.T) {
	for text, want := range map[string]float64{"512": 512, "4k": 4096, "1M": 1 << 20, "1MiB": 1 << 20, "1MB": 1e6, "2x80x18b": 0, "$BS": 0} {
		if got := ddBlockSize(text); got != want {
			t.Errorf("bs=%s is %g, want %g", text, got, want)
		}
	}
}
