//go:build linux && long

package kubernetes

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"lull/test/lab"
	"lull/test/lab/guest"
	"lull/test/lab/need"
)

// A cluster is a control plane on loopback. The commands that it runs know of no other.
type cluster struct {
	t                *testing.T
	dir, port, token string
	// alive ends if the node does.
	alive context.Context
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func newCluster(t *testing.T) *cluster {
	need.Program(t, "kubectl")
	need.Program(t, "helm")
	c := &cluster{t: t, dir: t.TempDir(), port: freePort(t), token: rand.Text(), alive: t.Context()}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	c.write("accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	c.write("tokens.csv", c.token+",admin,admin,system:masters\n")
	c.write("kubeconfig", c.kubeconfig("127.0.0.1:"+c.port))

	etcd, peer := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t)
	c.start("etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	c.start("kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+c.port, "--cert-dir=.",
		"--endpoint-reconciler-type=none", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--allow-privileged", "--service-cluster-ip-range=10.96.0.0/24",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key", "--service-account-issuer=https://localhost",
		"--kubelet-preferred-address-types=Hostname", "--disable-admission-plugins=TaintNodesByCondition")
	c.await("kubectl get --raw /readyz")
	return c
}

func (c *cluster) kubeconfig(address string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}], users: [{name: c, user: {token: %q}}],
  clusters: [{name: c, cluster: {server: "https://%s", tls-server-name: kubernetes, certificate-authority: apiserver.crt}}]}`, c.token, address)
}

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) write(name, text string) {
	must(c.t, os.MkdirAll(filepath.Dir(c.path(name)), 0o755))
	must(c.t, os.WriteFile(c.path(name), []byte(text), 0o755))
}

func (c *cluster) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, need.Program(c.t, args[0]), args[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "KUBECONFIG=" + c.path("kubeconfig")}
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// start runs a server until the test ends.
func (c *cluster) start(args ...string) {
	var log bytes.Buffer
	cmd := c.command(c.t.Context(), args...)
	cmd.Dir, cmd.Stderr = c.dir, &log
	must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		if _ = cmd.Wait(); cmd.ProcessState.Exited() {
			c.t.Logf("%s ended by itself:\n%s", args[0], tail(log.String()))
		}
	})
}

func tail(log string) string { return log[max(0, len(log)-12_000):] }

// try runs a script at the top of the source tree, and returns its standard output.
func (c *cluster) try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(c.alive, 3*time.Minute)
	defer cancel()
	var complaints bytes.Buffer
	cmd := c.command(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Stderr = "../..", &complaints
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", script, err, output, &complaints)
	}
	return strings.TrimSpace(string(output)), err
}

// sh runs a script that must succeed, and whose output must hold some texts.
func (c *cluster) sh(script string, wanted ...string) string {
	c.t.Helper()
	output, err := c.try(script)
	must(c.t, err)
	for _, text := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
			c.t.Errorf("%s does not say %q:\n%s", script, text, output)
		}
	}
	return output
}

var podFailure = regexp.MustCompile(`Warning +(Failed|FailedCreatePodSandBox|BackOff) `)

func (c *cluster) await(script string) {
	c.t.Helper()
	began := time.Now()
	for {
		_, err := c.try(script)
		if err == nil {
			c.t.Logf("after %.0f s: %s", time.Since(began).Seconds(), script)
			return
		}
		events, _ := c.try("kubectl get events -A")
		if c.alive.Err() != nil || time.Since(began) > 3*time.Minute || podFailure.MatchString(events) {
			logs, _ := c.try("kubectl logs -n lull ds/lull || kubectl logs $(kubectl get pod -o name)")
			c.t.Fatalf("gave up waiting for %v\n%s\n%s", err, events, logs)
		}
		time.Sleep(2 * time.Second)
	}
}

// addNode boots a guest with containerd, a kubelet and the images. It can reach the API server, and nothing else.
func (c *cluster) addNode() {
	t := c.t
	c.start("kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false", "--root-ca-file=apiserver.crt",
		"--controllers=daemonset,deployment,replicaset,serviceaccount,root-ca-cert-publisher")
	c.start("kube-scheduler", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false")

	busybox, kubeletPort := need.Program(t, "busybox"), freePort(t)
	c.write("busybox/pause", "#!/bin/busybox sh\nexec busybox sleep 1d\n")
	c.write("node.kubeconfig", c.kubeconfig("10.0.2.100:6443"))
	c.sh(fmt.Sprintf(`install -D %s ~/busybox/bin/busybox; packaging/oci.sh ~/busybox %s localhost/busybox:1 /pause ~/busybox.tar
		packaging/image.sh %s LICENSE %[2]s %[4]s ~/lull.tar`, busybox, runtime.GOARCH, lab.Binary(t), imageName(t)))
	options := guest.Options{
		Script: "exec sh testdata/node.sh", Env: []string{"KUBELET_PORT=" + kubeletPort}, MemoryMiB: 3072, DiskMiB: 2048, Timeout: 20 * time.Minute,
		Modules: []string{"overlay", "veth", "virtio_net"},
		Files: map[string]string{"testdata": "testdata", "kubeconfig": c.path("node.kubeconfig"), "apiserver.crt": c.path("apiserver.crt"),
			"lull.tar": c.path("lull.tar"), "busybox.tar": c.path("busybox.tar")},
		QEMU: []string{"-device", "virtio-net-pci,netdev=n,romfile=", "-netdev", fmt.Sprintf(
			"user,id=n,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:%s-:%[1]s,guestfwd=tcp:10.0.2.100:6443-cmd:%s nc 127.0.0.1 %s", kubeletPort, busybox, c.port)},
	}
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/lib/cni:/usr/sbin")
	for name := range strings.FieldsSeq("kubelet containerd containerd-shim-runc-v2 ctr runc ptp host-local loopback mkfs.ext4") {
		options.Programs = append(options.Programs, need.Program(t, name))
	}
	var ended context.CancelFunc
	c.alive, ended = context.WithCancel(context.Background())
	go func() {
		defer ended()
		result, err := guest.Boot(t.Context(), "6.12-net", options)
		if t.Context().Err() == nil || t.Failed() {
			t.Errorf("the node: %v\n%s", err, tail(result.Output))
		}
	}()
	t.Cleanup(func() { <-c.alive.Done() })
	c.await("kubectl wait --for=condition=Ready --timeout=15s node/localhost")
}
