//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// messageBytes is the size of a request and of a reply.
const messageBytes = 32

func address() *unix.SockaddrInet4 {
	return &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: *port}
}

// again repeats a system call that one of the Go runtime's signals interrupted.
func again(call func() (int, error)) int {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return must(result, err)
		}
	}
}

func listen() int {
	listener := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	check(errors.Join(unix.Bind(listener, address()), unix.Listen(listener, unix.SOMAXCONN)))
	sayDone()
	return listener
}

func accept(listener int) int {
	return again(func() (int, error) {
		conn, _, err := unix.Accept(listener)
		return conn, err
	})
}

func connect() int {
	conn := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	check(unix.Connect(conn, address()))
	return conn
}

func receive(conn int) {
	var message [messageBytes]byte
	if again(func() (int, error) { return unix.Read(conn, message[:]) }) != messageBytes {
		check(io.ErrUnexpectedEOF)
	}
}

func send(conn int) {
	var message [messageBytes]byte
	again(func() (int, error) { return unix.Write(conn, message[:]) })
}

func compute() {
	for began := time.Now(); time.Since(began) < *work; {
	}
}

// pause sleeps in the kernel, where time.Sleep would hand the thread over to Go's scheduler.
func pause() {
	for left := unix.NsecToTimespec(int64(*wait)); *wait > 0 && unix.Nanosleep(&left, &left) != nil; {
	}
}

// serveByThreads gives each connection a thread, which blocks in read.
func serveByThreads() {
	runtime.GOMAXPROCS(2 * clients) // so that none waits for Go's scheduler
	for listener := listen(); ; {
		go func(conn int) {
			for runtime.LockOSThread(); ; {
				receive(conn)
				compute()
				pause()
				send(conn)
			}
		}(accept(listener))
	}
}

// serveByLoop has one thread, which waits in epoll.
func serveByLoop() {
	listener, poll := listen(), must(unix.EpollCreate1(0))
	for range clients {
		conn := accept(listener)
		check(unix.EpollCtl(poll, unix.EPOLL_CTL_ADD, conn, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(conn)}))
	}
	type reply struct {
		conn int
		due  time.Time
	}
	var held []reply
	for events := make([]unix.EpollEvent, clients); ; {
		timeout := -1
		if len(held) > 0 {
			timeout = int(time.Until(held[0].due).Abs().Milliseconds()) + 1
		}
		for _, event := range events[:again(func() (int, error) { return unix.EpollWait(poll, events, timeout) })] {
			receive(int(event.Fd))
			compute()
			for held = append(held, reply{int(event.Fd), time.Now().Add(*wait)}); len(held) > 0 && time.Until(held[0].due) <= 0; held = held[1:] {
				send(held[0].conn)
			}
		}
		for ; len(held) > 0 && time.Until(held[0].due) <= 0; held = held[1:] {
			send(held[0].conn)
		}
	}
}

func serveByGoroutines() {
	runtime.UnlockOSThread()
	listener := must(net.Listen("tcp4", fmt.Sprint("127.0.0.1:", *port)))
	for sayDone(); ; {
		go func(conn net.Conn) {
			for message := make([]byte, messageBytes); ; {
				must(io.ReadFull(conn, message))
				compute()
				time.Sleep(*wait)
				must(conn.Write(message))
			}
		}(must(listener.Accept()))
	}
}
