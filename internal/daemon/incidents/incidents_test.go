//go:build linux

package incidents

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"lull/internal/daemon/api"
	"lull/internal/daemon/store"
)

func TestAnIncidentIsListedOnlyOnceItIsStored(t *testing.T) {
	dir := t.TempDir() + "/state"
	s, err := store.Open(dir, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	announced := 0
	desk := New(s, func(api.Incident) { announced++ }, zerolog.Nop())
	if err := os.Remove(dir + "/incidents"); err != nil {
		t.Fatal(err)
	}
	desk.open["db"] = api.Incident{ID: "a", Began: time.Now()}
	desk.end("db", api.Recovered)
	if listed := s.Incidents.List(); len(listed) > 0 || announced != 1 || !strings.Contains(s.Problem(), "incidents (1 waiting)") {
		t.Errorf("listed %+v, announced %d, problem %q", listed, announced, s.Problem())
	}

	if err := os.Mkdir(dir+"/incidents", 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Trim(time.Now(), time.Hour, 1); err != nil {
		t.Fatal(err)
	}
	if listed := s.Incidents.List(); len(listed) != 1 || listed[0].Outcome != api.Recovered || s.Problem() != "" {
		t.Errorf("listed %+v, problem %q", listed, s.Problem())
	}
}
