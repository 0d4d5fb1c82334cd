//go:build linux && long

package machines

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const clients = 4

// programs are what the test binary is when a guest starts it under another name.
var programs = map[string]func(args []string){"app": app, "users": users, "sql": sql, "agent": agent, "tell": tell}

func TestMain(m *testing.M) {
	if program := programs[filepath.Base(os.Args[0])]; program != nil {
		program(os.Args[1:])
		return
	}
	m.Run()
}

func sure[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// connect speaks as much of PostgreSQL's protocol as simple queries take.
func connect(address string) (query func(string)) {
	conn := sure(net.Dial("tcp", address))
	replies := bufio.NewReader(conn)
	exchange := func(kind, body string) {
		sure(conn.Write(append(binary.BigEndian.AppendUint32([]byte(kind), uint32(4+len(body))), body...)))
		for head := make([]byte, 5); head[0] != 'Z'; {
			sure(io.ReadFull(replies, head))
			reply := make([]byte, binary.BigEndian.Uint32(head[1:])-4)
			if sure(io.ReadFull(replies, reply)); head[0] == 'E' {
				log.Fatalf("%q", reply)
			}
		}
	}
	exchange("", "\x00\x03\x00\x00user\x00lull\x00database\x00postgres\x00\x00")
	return func(text string) { exchange("Q", text+"\x00") }
}

// app commits an update for each request, over connections that it keeps.
func app(args []string) {
	pool := make(chan func(), clients)
	for row := range clients {
		query := connect(args[0])
		pool <- func() { query(fmt.Sprint("update hot set n = n + 1 where id = ", row)) }
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:8000", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		update := <-pool
		update()
		pool <- update
	})))
}

func users([]string) {
	for range clients {
		go func() {
			for client := (http.Client{Transport: &http.Transport{}}); ; time.Sleep(rand.N(400 * time.Millisecond)) {
				sure(client.Get("http://127.0.0.1/")).Body.Close()
			}
		}()
	}
	time.Sleep(time.Hour)
}

// sql sends a query on some connections, and again after each pause.
func sql(args []string) {
	for range sure(strconv.Atoi(args[1])) {
		go func() {
			for query := connect(args[0]); ; time.Sleep(sure(time.ParseDuration(args[2]))) {
				query(args[3])
			}
		}()
	}
	time.Sleep(time.Hour)
}

// agent runs the web guest's commands in the database's guest. Their link is all the network that either has.
func agent([]string) {
	log.Fatal(http.ListenAndServe("10.0.0.2:7000", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if now := r.FormValue("now"); now != "" {
			sure(0, syscall.Settimeofday(new(syscall.NsecToTimeval(sure(strconv.ParseInt(now, 10, 64))+int64(clockLead)))))
		}
		output, err := exec.Command("sh", "-ec", ". /work/functions.sh; "+string(sure(io.ReadAll(r.Body)))).CombinedOutput()
		if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
		sure(w.Write(output))
	})))
}

// tell has the agent run a command, or with none set its clock. The second try at that has no connection to wait for.
func tell(args []string) {
	post := func(query string) {
		reply := sure(http.Post("http://10.0.0.2:7000/"+query, "text/plain", strings.NewReader(strings.Join(args, " "))))
		defer reply.Body.Close()
		if sure(io.Copy(os.Stdout, reply.Body)); reply.StatusCode != http.StatusOK {
			log.Fatalf("%q failed", args)
		}
	}
	if post(""); len(args) == 0 {
		post(fmt.Sprint("?now=", time.Now().UnixNano()))
	}
}
