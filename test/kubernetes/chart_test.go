//go:build linux && long

package kubernetes

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"lull/analyze"
)

// fromManual returns the command in the manual that begins so.
func fromManual(t *testing.T, start string) string {
	return found(t, "docs/fleet.md", `^    (?:\$ )?(`+start+`.*)$`)
}

func (c *cluster) install() {
	c.sh(fromManual(c.t, "kubectl create namespace") + "\n" + fromManual(c.t, "kubectl label namespace") + "\n" + fromManual(c.t, "helm install"))
}

func (c *cluster) secret(key string) string {
	return c.sh(`kubectl get -n lull secret lull-access -o go-template='{{index .data "` + key + `" | base64decode}}'`)
}

func TestLongChartSuitsAnAPIServer(t *testing.T) {
	c := newCluster(t)
	c.sh("helm lint --strict packaging/chart", "0 chart(s) failed")
	c.sh("helm lint --strict packaging/chart --set podMonitor.enabled=true,podMonitor.labels.release=a", "0 chart(s) failed")
	c.install()
	token := c.secret("token")
	c.sh("helm upgrade lull packaging/chart -n lull --set config.watch.step=2s")
	if again := c.secret("token"); again != token || len(token) < 32 {
		t.Errorf("the token %q became %q", token, again)
	}
	const validate = " | kubectl apply --dry-run=server --validate=strict -f -"
	const other = "helm template other packaging/chart -n lull --set accessSecret=mine,priorityClassName=high,image.tag=2,port=9000,podAnnotations.a=b,imagePullSecrets[0].name=a"
	c.sh(other+validate, "daemonset.apps/other created")
	if _, err := c.try(other + " | sed s/hostPID/hostPid/" + validate); err == nil || !strings.Contains(err.Error(), "unknown field") {
		t.Errorf("a wrong field gives %v", err)
	}
}

// withThrottledPod returns a cluster whose node runs the container app of the Deployment web in the namespace shop.
func withThrottledPod(t *testing.T, before func(*cluster)) (c *cluster, pod string) {
	c = newCluster(t)
	c.sh("kubectl create namespace shop; kubectl apply -f test/kubernetes/testdata/shop.yaml")
	before(c)
	c.addNode()
	c.await("kubectl wait -n shop --for=condition=Ready --timeout=15s pod -l app=web")
	return c, c.sh("kubectl get -n shop pod -o jsonpath='{.items[0].metadata.name}'")
}

func TestLongChartExplainsAThrottledPod(t *testing.T) {
	c, pod := withThrottledPod(t, (*cluster).install)
	c.await("kubectl rollout status -n lull ds/lull --timeout=15s")
	c.sh("kubectl exec -n lull ds/lull -- lull daemon status", "ebpf")

	const inPod = "kubectl exec -n lull ds/lull -- "
	var report analyze.Report
	c.sh(inPod + "lull attach -q --container shop/web/app -d 5s -o pod.lull")
	must(t, json.Unmarshal([]byte(c.sh(inPod+"lull report --json pod.lull")), &report))
	t.Logf("%s: %s\n%q", pod, report.Roots[0].Text, report.Notes)
	if root := report.Roots[0]; report.Tier != "ebpf" || root.Cause != "ready.quota" || !strings.Contains(root.Text, "limits.cpu: 200m") {
		t.Errorf("in the tier %s, the first root is %+v", report.Tier, root)
	}
	c.sh(inPod+"lull export --format folded -o - pod.lull", "vfs_read_[k]")
	c.sh(inPod+"lull export --format otlp -o - pod.lull", "node1")
	c.await(inPod + "lull daemon targets | grep 'pod:shop/web/app.*ready.quota'")

	port, roots := freePort(t), x509.NewCertPool()
	c.start("kubectl", "port-forward", "-n", "lull", "--address", "127.0.0.1", "ds/lull", port+":https")
	c.await("busybox nc 127.0.0.1 " + port + " </dev/null")
	roots.AppendCertsFromPEM([]byte(c.secret("ca.crt")))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "lull"}}}
	for token, want := range map[string]string{c.secret("token"): `lull_pod_info{container="app",namespace="shop",target="pod:shop/web/app",workload="web"} 1`, "wrong": "send the token"} {
		response, err := client.Get("https://:" + token + "@127.0.0.1:" + port + "/metrics")
		must(t, err)
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); !strings.Contains(string(body), want) {
			t.Errorf("want %q in\n%s", want, body)
		}
	}
	t.Log(c.sh("kubectl logs -n lull ds/lull"))
}

func TestLongDebugPodNamesAThrottledPod(t *testing.T) {
	c, pod := withThrottledPod(t, func(*cluster) {})
	// With no terminal, it has to end by itself.
	c.sh(strings.NewReplacer("NODE", "localhost", " -it", "").Replace(fromManual(t, "kubectl debug")) + " --count 3")
	c.await("kubectl get pod -o jsonpath='{.items[0].status.phase}' | grep -E 'Succeeded|Failed'")
	t.Log(c.sh("kubectl logs $(kubectl get pod -o name)", pod[:10], "limits.cpu: 200m"))
}
