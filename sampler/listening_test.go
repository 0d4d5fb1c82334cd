//go:build linux

package sampler

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"testing"

	"lull/recording"
)

func TestAProcessListensOnlyThroughItsOwnSockets(t *testing.T) {
	listens := func(pid int) bool {
		s := New(recording.NewBuilder(recording.Info{}))
		defer s.Close()
		s.Observe([]int{pid})
		return s.builder.Run.Listens
	}
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": t.TempDir() + "/socket"} {
		listener, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		connection, err := net.Dial(network, listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		for socket, want := range map[any]bool{listener: true, connection: false} {
			file, _ := socket.(interface{ File() (*os.File, error) }).File()
			holder := exec.Command("sleep", "60")
			holder.ExtraFiles = []*os.File{file}
			if err := holder.Start(); err != nil {
				t.Fatal(err)
			}
			if got := listens(holder.Process.Pid); got != want {
				t.Errorf("with a %T, it listens: %v", socket, got)
			}
			_ = errors.Join(holder.Process.Kill(), holder.Wait(), file.Close())
		}
		_ = errors.Join(connection.Close(), listener.Close())
	}
}
