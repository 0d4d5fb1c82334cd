package cmdline

import (
	"path"
	"strings"
	"testing"

	"lull/sampler/internal/fixture"
)

func TestNames(t *testing.T) {
	sh := func(script string, rest ...string) []string { return append([]string{"sh", "-c", script}, rest...) }
	for name, c := range map[string]struct {
		args []string
		want []Name
	}{
		"options": {
			strings.Fields("/bin/dd if=/a of=b bs=4k -v -C/c --log=d/e"),
			[]Name{{"/a", Data}, {"/w/b", Data}, {"/w/4k", Word}, {"/c", Path}, {"/w/d/e", Path}},
		},
		"a shell's script is no data": {strings.Fields("nice bash /opt/job /a"), []Name{{"/a", Path}}},
		"pipeline":                    {sh(`cat "/a b"|gzip -1 >/c 2>/log; wc </d # /e`), []Name{{"/a b", Path}, {"/c", Output}, {"/d", Data}}},
		"loop":                        {sh("while true; do /bin/dd if=/a; done"), []Name{{"/a", Data}}},
		"cd": {
			sh("cd /m && dd of=x; cd $D; dd of=y"),
			[]Name{{"/m", Path}, {"/m/x", Data}},
		},
		"variables":  {sh(`D=/m; dd of=$D/x; echo /not`), []Name{{"/m", Path}}},
		"parameters": {sh(`cp "$0/x" ${1}`, "/a", "/b"), []Name{{"/a/x", Path}, {"/b", Path}, {"/b", Path}}},
		"joining a cgroup": {
			sh(`echo $$ > /g/cgroup.procs && exec "$@"`, "sh", "sh", "-c", "dd if=/a"),
			[]Name{{"/g/cgroup.procs", Joined}, {"/a", Data}},
		},
		"program text": {[]string{"python3", "-c", "n = 4 // 2\nopen('/m/x').read(n / 2)"}, []Name{{"/m/x", Path}}},
	} {
		t.Run(name, func(t *testing.T) { fixture.Equal(t, Names(c.args, "/w"), c.want) })
	}
}

func FuzzNames(f *testing.F) {
	f.Add(`cd "a b" && sh -c 'dd of=$1' x "$0" >&2 <\`, "/m")
	f.Fuzz(func(t *testing.T, script, parameter string) {
		names := Names([]string{"sh", "-c", script, parameter}, "/w")
		for _, name := range names {
			if !path.IsAbs(name.Path) || len(names) > maxNames {
				t.Fatalf("%q is one of %d names", name.Path, len(names))
			}
		}
	})
}
