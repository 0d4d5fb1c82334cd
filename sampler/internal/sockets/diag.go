//go:build linux

package sockets

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// These are from linux/inet_diag.h and linux/unix_diag.h.
const (
	inetInfo, inetMemory                      = 2, 7
	unixName, unixQueues                      = 0, 4
	unixShowName, unixShowQueues              = 0x1, 0x10
	inetRequestBytes, unixRequestBytes        = 56, 24
	established, listening             uint32 = unix.BPF_TCP_ESTABLISHED, unix.BPF_TCP_LISTEN
)

type inetMessage struct {
	_                 [4]byte
	port, peerPort    [2]byte
	_                 [48]byte
	received, sent, _ uint32
	inode             uint32
}

type unixMessage struct {
	_, kind uint8
	_       uint16
	inode   uint32
	_       [8]byte
}

// A socket is what sock_diag tells of one stream socket.
type socket struct {
	// name is its own port after a colon, or its path. inode is 0 until it is accepted.
	name  string
	inode uint32
	// received and sent are the bytes in its queues. For a listener they are the length of its queue, and the limit.
	received, sent uint32
	drops          uint32
	port, peerPort uint16
	tcp            unix.TCPInfo
}

// dial opens sock_diag in a network namespace, given by its file in /proc. Any but the recorder's own takes CAP_SYS_ADMIN.
func dial(namespace string, own bool) (*netlink.Conn, error) {
	const largestBatch = 32 << 10
	config := netlink.Config{MessageBufferSize: largestBatch}
	if !own {
		file, err := os.Open(namespace)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		config.NetNS = int(file.Fd())
	}
	return netlink.Dial(unix.NETLINK_SOCK_DIAG, &config)
}

// dump visits the stream sockets of some families that are in a state.
func dump(conn *netlink.Conn, families []uint8, state uint32, visit func(*socket)) (err error) {
	for _, family := range families {
		err = cmp.Or(err, dumpFamily(conn, family, state, visit))
	}
	return err
}

func dumpFamily(conn *netlink.Conn, family uint8, state uint32, visit func(*socket)) error {
	request, parse := make([]byte, inetRequestBytes), parseInet
	if family == unix.AF_UNIX {
		request, parse = request[:unixRequestBytes], parseUnix
		binary.NativeEndian.PutUint32(request[12:], unixShowName|unixShowQueues)
	} else {
		request[1], request[2] = unix.IPPROTO_TCP, 1<<(inetInfo-1)|1<<(inetMemory-1)
	}
	request[0] = family
	binary.NativeEndian.PutUint32(request[4:], 1<<state)
	if _, err := conn.Send(netlink.Message{Header: netlink.Header{Type: unix.SOCK_DIAG_BY_FAMILY, Flags: netlink.Request | netlink.Dump}, Data: request}); err != nil {
		return err
	}
	for message, err := range conn.ReceiveIter() {
		if err != nil {
			return err
		}
		if found, ok := parse(message.Data); ok {
			visit(&found)
		}
	}
	return nil
}

// fill copies as much of a kernel structure as both this kernel and T have, and returns the rest.
func fill[T any](into *T, data []byte) []byte {
	return data[copy(unsafe.Slice((*byte)(unsafe.Pointer(into)), unsafe.Sizeof(*into)), data):]
}

func parseInet(data []byte) (s socket, ok bool) {
	var message inetMessage
	attributes, err := netlink.NewAttributeDecoder(fill(&message, data))
	if err != nil {
		return s, false
	}
	s = socket{inode: message.inode, received: message.received, sent: message.sent}
	s.port, s.peerPort = binary.BigEndian.Uint16(message.port[:]), binary.BigEndian.Uint16(message.peerPort[:])
	s.name = fmt.Sprint(":", s.port)
	for attributes.Next() {
		switch attributes.Type() {
		case inetInfo:
			fill(&s.tcp, attributes.Bytes())
		case inetMemory:
			var memory [unix.SK_MEMINFO_VARS]uint32
			fill(&memory, attributes.Bytes())
			s.drops, ok = memory[unix.SK_MEMINFO_DROPS], true
		}
	}
	return s, ok
}

func parseUnix(data []byte) (s socket, ok bool) {
	var message unixMessage
	attributes, err := netlink.NewAttributeDecoder(fill(&message, data))
	if err != nil || message.kind == unix.SOCK_DGRAM {
		return s, false
	}
	for s.inode = message.inode; attributes.Next(); {
		switch attributes.Type() {
		case unixName:
			s.name = string(bytes.TrimRight(attributes.Bytes(), "\x00"))
			if abstract, is := strings.CutPrefix(s.name, "\x00"); is {
				s.name = "@" + abstract
			}
		case unixQueues:
			var queues [2]uint32
			fill(&queues, attributes.Bytes())
			s.received, s.sent = queues[0], queues[1]
		}
	}
	return s, s.name != ""
}
