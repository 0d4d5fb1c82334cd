package importer_test

import (
	"strings"
	"testing"

	"lull/internal/importer/importertest"
)

var repeatsExamples = []importertest.Example{
	{
		Name: "the same command", Input: "$ dd if=/dev/zero of=f bs=1k\n" + copied + "$ rm f; sync\n$ dd if=/dev/zero of=f bs=1k\n" + copied,
		Want: []string{"file write 1 KiB: 400000 B/s", "file write 1 KiB: 400000 B/s"},
	},
	{
		Name: "numbered files", Input: "$ dd if=/dev/zero of=f1 bs=1k\n" + copied + "$ dd if=/dev/zero of=f2 bs=1k\n" + copied,
		Want: []string{"file write 1 KiB: 400000 B/s", "file write 1 KiB: 400000 B/s"},
	},
	{
		Name: "the first prompt was not pasted", Input: "dd if=/dev/zero of=f bs=1k\n" + copied + "me@a:~$ dd if=/dev/zero of=f bs=1k\n" + copied,
		Want: []string{"file write 1 KiB: 400000 B/s", "file write 1 KiB: 400000 B/s"},
	},
	{
		Name: "numbered runs", Input: "My disk is slow.\nRun 1:\n" + copied + "Run 2:\n" + copied,
		Want: []string{"dd: 400000 B/s", "dd: 400000 B/s"},
	},
	{
		Name: "a message before each", Input: "Writing the file\n" + copied + "Writing the file\n" + copied,
		Want: []string{"dd: 400000 B/s", "dd: 400000 B/s"},
	},
	{
		Name: "a loop that counts", Input: "$ for i in 1 2; do ./test $i; done\n" + copied + "" + copied,
		Want: []string{"dd: 400000 B/s", "dd: 400000 B/s"},
	},
	{
		Name: "a loop over places", Input: "$ for d in /a /b; do ./test $d; done\n" + copied + "" + copied,
		Want: []string{"dd (/a): 400000 B/s", "dd (/b): 400000 B/s"},
	},
	{
		Name: "folders in the prompt", Input: "me@a:/x$ dd if=/dev/zero of=f bs=1k\n" + copied + "me@a:/y$ dd if=/dev/zero of=f bs=1k\n" + copied,
		Want: []string{"file write 1 KiB (/x): 400000 B/s", "file write 1 KiB (/y): 400000 B/s"},
	},
	{
		Name: "machines in the prompt", Input: "[me@a ~]$ dd if=/dev/zero of=f bs=1k\n" + copied + "[me@b ~]$ dd if=/dev/zero of=f bs=1k\n" + copied,
		Want: []string{"file write 1 KiB (me@a): 400000 B/s", "file write 1 KiB (me@b): 400000 B/s"},
	},
	{
		Name: "machines in a log", Input: "[one] " + copied + "[two] " + copied,
		Want: []string{"dd (one): 400000 B/s", "dd (two): 400000 B/s"},
	},
	{
		Name: "a script's argument", Input: "$ ./t.sh -q ext4\n" + copied + "$ ./t.sh -q xfs\n" + copied,
		Want: []string{"dd (ext4): 400000 B/s", "dd (xfs): 400000 B/s"},
	},
	{
		Name: "a command in between", Input: "$ dd if=/dev/zero of=f bs=1k\n" + copied + "$ cd /nfs\n$ dd if=/dev/zero of=f bs=1k\n" + copied,
		Want: []string{"file write 1 KiB: 400000 B/s", "file write 1 KiB (after cd /nfs): 400000 B/s"},
	},
	{
		Name: "comments", Input: "# on the host\n" + copied + "# in the guest\n" + copied,
		Want: []string{"dd (on the host): 400000 B/s", "dd (in the guest): 400000 B/s"},
	},
	{
		Name: "a list", Input: "1) USB 2\n" + copied + "2) USB 3\n" + copied,
		Want: []string{"dd (USB 2): 400000 B/s", "dd (USB 3): 400000 B/s"},
	},
	{
		Name: "bold captions", Input: "**Old cable**\n" + copied + "**New cable**\n" + copied,
		Want: []string{"dd (Old cable): 400000 B/s", "dd (New cable): 400000 B/s"},
	},
	{
		Name: "prose after a caption", Input: "Mirror:\n" + copied + "Same disks, but striped\n" + copied,
		Want: []string{"dd (Mirror): 400000 B/s", "dd (Same disks, but striped): 400000 B/s"},
	},
	{
		Name: "captions above a message", Input: "On ext4\nWriting now\n" + copied + "On xfs\nWriting now\n" + copied,
		Want: []string{"dd (On ext4): 400000 B/s", "dd (On xfs): 400000 B/s"},
	},
	{
		Name: "another kernel", Input: `$ uname -r
5.4.0
$ dd if=/dev/zero of=f bs=1k
` + copied + `$ uname -r
6.8.0
$ dd if=/dev/zero of=f bs=1k
` + copied,
		Want: []string{"file write 1 KiB (5.4.0): 400000 B/s", "file write 1 KiB (6.8.0): 400000 B/s"},
	},
	{
		Name: "captions within captions", Input: "SSD:\nsmall:\n" + copied + "large:\n" + copied + "HDD:\nsmall:\n" + copied + "large:\n" + copied,
		Want: []string{"[SSD] dd (small): 400000 B/s", "[SSD] dd (large): 400000 B/s", "[HDD] dd (small): 400000 B/s", "[HDD] dd (large): 400000 B/s"},
	},
	{
		Name: "unlike commands, before and after", Input: "Before:\n$ time cp a b\nreal 9.0\nAfter:\n$ time mv a b\nreal 1.0\n",
		Want: []string{"cp a b (Before): 9 s", "mv a b (After): 1 s"},
	},
	{
		Name: "words beside the results", Input: strings.TrimSpace(copied) + "  <- ext4\n| xfs | " + strings.TrimSpace(copied) + " |\n",
		Want: []string{"dd (ext4): 400000 B/s", "dd (xfs): 400000 B/s"},
	},
	{
		Name: "a title with a number", Input: "host:\n" + copied + "VM 1\n" + copied,
		Want: []string{"dd (host): 400000 B/s", "dd (VM 1): 400000 B/s"},
	},
	{
		Name: "words about the result above", Input: "SSD:\n" + copied + "That was quick.\n" + copied,
		Want: []string{"dd (SSD): 400000 B/s", `dd (after "That was quick"): 400000 B/s`},
	},
	{
		Name: "far apart, with no command", Input: copied + "1000000 bytes copied, 25.5 s, 39.2 kB/s\n",
		Want: []string{"dd (#1): 400000 B/s", "dd (#2): 39216 B/s"},
	},
	{
		Name: "output that is not known", Input: copied + "\n[  5] 0.00-10.00 sec 1.09 GBytes 940 Mbits/sec\n4096 bytes from sda: request=1 time=250 us\n",
		Want: []string{"dd: 400000 B/s"}, Warning: "figures on lines 3-4", Note: "were not read",
	},
}

func TestRepeats(t *testing.T) { importertest.CheckExamples(t, repeatsExamples) }
func FuzzRepeats(f *testing.F) { importertest.Fuzz(f, repeatsExamples) }

const copied = importertest.PlainCopy
