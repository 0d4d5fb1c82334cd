//go:build linux

package alerts

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"lull/test/lab"
)

func TestRulesNameTheRootOfSlowRequests(t *testing.T) {
	lab.Run(t, "promtool", "test", "rules", "testdata/requests.yml")
}

func TestRulesUseDocumentedMetrics(t *testing.T) {
	rules, _ := os.ReadFile("../../packaging/examples/request-alerts.yml")
	manual, _ := os.ReadFile("../../docs/api.md")
	used := regexp.MustCompile(`[ (]lull_(\w+)`).FindAllStringSubmatch(string(rules), -1)
	if len(used) == 0 {
		t.Fatal("the rules use no metric")
	}
	for _, match := range used {
		if !strings.Contains(string(manual), "`"+match[1]+"`") {
			t.Errorf("the manual has no metric %s", match[1])
		}
	}
}
