//go:build linux

package ebpf

import (
	"bytes"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"lull/bpf"
	"lull/collector/internal/mounts"
	"lull/recording"
)

// nameObject reads an introduction, as one of some processes sees it.
func nameObject(e *bpf.KernelObjectEvent, pids []int, table *mounts.Mounts) recording.Object {
	object := recording.Object{Kind: recording.ObjectKind(e.Type)}
	switch object.Kind {
	case recording.ObjectTCP, recording.ObjectSocket, recording.ObjectUnix:
		return nameSocket(e)
	}
	names := strings.Split(strings.TrimSuffix(string(e.Names[:min(int(e.Length), len(e.Names))]), "\x00"), "\x00")
	if len(names) == 1 && names[0] != "/" { // it is in no folder, as a pipe, an eventfd or a memfd is
		if object.Name = recording.Name(names[0]); object.Kind == recording.ObjectPipe {
			object.Name = recording.Name(strconv.FormatUint(e.Inode, 10))
		}
		return object
	}
	slices.Reverse(names)
	whole := path.Join(names...)
	var place mounts.Place
	if e.Rooted == 0 {
		place.Path = mounts.Unplaced + "/" + whole
	} else {
		place = table.Find(pids, e.Device, whole)
	}
	if given := unix.ByteSliceToString(e.Given[:]); given != "" {
		folder, _ := path.Split(given)
		if path.IsAbs(given) {
			place.Path = "/"
		}
		place = place.Beneath(path.Join(place.Path, folder))
	}
	if object.Kind == recording.ObjectFolder {
		object.Folder, object.Mount = recording.Name(place.Path), recording.Name(place.Mount)
		return object
	}
	object.Folder, object.Name = recording.Name(path.Dir(place.Path)), recording.Name(path.Base(place.Path))
	if object.Kind == recording.ObjectFile {
		object.Mount = recording.Name(place.Mount)
	}
	return object
}

func nameSocket(e *bpf.KernelObjectEvent) recording.Object {
	name := socketAddress
	if recording.ObjectKind(e.Type) == recording.ObjectUnix {
		name = socketPath
	}
	return recording.Object{Kind: recording.ObjectKind(e.Type), Name: recording.Name(name(e)), Accepted: e.Accepted != 0}
}

func socketAddress(e *bpf.KernelObjectEvent) string {
	switch {
	case e.Family != unix.AF_INET && e.Family != unix.AF_INET6:
		return fmt.Sprint("family ", e.Family)
	case e.Accepted != 0:
		return fmt.Sprint(":", e.Port)
	case e.Family == unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(e.Address[:4])), e.Port).String()
	}
	return netip.AddrPortFrom(netip.AddrFrom16(e.Address).Unmap(), e.Port).String()
}

// socketPath writes an abstract address with a leading @. The event's port is the address's length.
func socketPath(e *bpf.KernelObjectEvent) string {
	const familyBytes, longest = 2, 108
	if e.Port <= familyBytes {
		return "(unnamed)"
	}
	name := e.Given[:min(e.Port-familyBytes, longest)]
	if name[0] == 0 {
		return "@" + string(bytes.TrimRight(name[1:], "\x00"))
	}
	return unix.ByteSliceToString(name)
}
