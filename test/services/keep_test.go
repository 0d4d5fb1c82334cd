//go:build linux && long

package services

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"lull/internal/experiment/prove/live"
	"lull/test/lab/guest"
)

// keepOf returns what lull prove would print under Keep.
func keepOf(t *testing.T, path, value string) live.Keep {
	t.Helper()
	setting, err := live.Find(path, value)
	if err != nil {
		t.Fatal(path, ": ", err)
	}
	keep := setting.Keep(value)
	if t.Logf("%s\n%s", keep.Text, keep.Line); !keep.Lasts {
		t.Fatal("the line does not last")
	}
	return keep
}

var fileInText = regexp.MustCompile(`/etc/[^ ,:]+`)

// follow does as a Keep says.
func follow(t *testing.T, keep live.Keep) {
	t.Helper()
	file := fileInText.FindString(keep.Text)
	if file == "" {
		sh(t, keep.Line)
		return
	}
	before, _ := os.ReadFile(file) // the first line makes the file
	write(t, file, string(before)+keep.Line+"\n")
	if strings.HasSuffix(file, ".service") {
		sh(t, "systemctl enable --now "+file[strings.LastIndexByte(file, '/')+1:])
	} else {
		sh(t, "udevadm control --reload")
	}
}

// The rule stands for that of nfs-utils, which sets the readahead a while after each backing device appears.
const startUdev = `
mkdir -p /etc/udev/rules.d
echo 'SUBSYSTEM=="bdi", ACTION=="add", KERNEL=="0:*", PROGRAM="/bin/sleep 1", ATTR{read_ahead_kb}="128"' >/etc/udev/rules.d/99-nfs.rules
ln -s /usr/bin/udevadm /tmp/systemd-udevd
/tmp/systemd-udevd --daemon --resolve-names=never >/dev/null 2>&1`

func TestLongKeepLinesKeep(t *testing.T) {
	const modules = "virtio_pci virtio_blk sd_mod loop dm_zero fuse btrfs nfsd nfsv4"
	if !underSystemd(t, func(o *guest.Options) {
		o.Programs = append(o.Programs, "udevadm", "findmnt", "bindfs", "mkfs.btrfs", "dmsetup", "lvm")
		o.Modules = strings.Fields(modules)
		o.QEMU = strings.Fields(`
			-drive if=none,id=a,driver=null-co,size=8M -device virtio-blk-pci,drive=a,serial=first
			-drive if=none,id=b,driver=null-co,size=8M -device virtio-blk-pci,drive=b,serial=second
			-drive if=none,id=c,driver=null-co,size=8M -device nvme,drive=c,serial=third`)
	}) {
		return
	}
	sh(t, "for name in "+modules+"; do modprobe $name; done; ip link set lo up"+startUdev)
	t.Run("disks", keepsOnDisks)
	t.Run("mounts", keepsOnMounts)
	t.Run("a logical volume", func(t *testing.T) {
		const path, lvm = "/sys/block/$(ls /sys/block/loop7/holders)/queue/read_ahead_kb", "DM_DISABLE_UDEV=1 lvm "
		sh(t, "truncate -s 32M /tmp/pv; losetup /dev/loop7 /tmp/pv; "+lvm+"vgcreate group /dev/loop7; "+lvm+"lvcreate -L 8M -r 512k -n data group")
		keep := keepOf(t, sh(t, "echo "+path), "64")
		sh(t, lvm+keep.Line+"; "+lvm+"vgchange -an; "+lvm+"vgchange -ay; echo is $(cat "+path+").", "is 64.")
	})
	t.Run("a service", func(t *testing.T) {
		const path = "/sys/fs/cgroup/system.slice/db.service/cpu.max"
		write(t, "/etc/systemd/system/db.service", "[Service]\nCPUQuota=10%\nExecStart=/bin/sleep 600\n")
		sh(t, "systemctl start db")
		follow(t, keepOf(t, path, "5000 10000"))
		sh(t, "systemctl stop db; rm -rf /run/systemd/system.control; systemctl daemon-reload; systemctl start db; cat "+path, "5000 10000")
	})
}

// keepsOnDisks takes each disk away, and brings it back under another name, as a boot may.
func keepsOnDisks(t *testing.T) {
	for _, disk := range []struct{ name, make, find, rename string }{
		{"virtio", "", "dirname $(grep -lx first /sys/block/vd*/serial)", `
			cd /sys/bus/virtio/drivers/virtio_blk
			first=$(dirname $(dirname $(dirname $(grep -lx first */block/*/serial)))) second=$(dirname $(dirname $(dirname $(grep -lx second */block/*/serial))))
			echo $first >unbind; echo $second >unbind; echo $second >bind; echo $first >bind`},
		{"SCSI", "modprobe scsi_debug num_tgts=2 vpd_use_hostno=0", "ls -d /sys/bus/scsi/devices/*:0:0:0/block/*", `
			cd /sys/bus/scsi/drivers/sd; first=$(echo *:0:0:0) second=$(echo *:0:1:0)
			echo $first >unbind; echo $second >unbind; udevadm settle; echo $second >bind; echo $first >bind`},
		{"loop", "truncate -s 1M /tmp/a /tmp/b; losetup /dev/loop0 /tmp/a", "dirname $(dirname $(grep -lx /tmp/a /sys/block/*/loop/backing_file))",
			"losetup -d /dev/loop0; echo 128 >/sys/block/loop0/queue/read_ahead_kb; losetup /dev/loop0 /tmp/b; losetup /dev/loop1 /tmp/a"},
		{"device mapper", "dmsetup --noudevsync create a --table '0 8 zero'", "dirname $(dirname $(grep -lx a /sys/block/*/dm/name))",
			"dmsetup --noudevsync remove a; for name in b a; do dmsetup --noudevsync create $name --table '0 8 zero'; done"},
		{"NVMe", "", "ls -d /sys/block/nvme*", "cd /sys/bus/pci/drivers/nvme; id=$(echo 0*); echo $id >unbind; echo $id >bind"},
	} {
		t.Run(disk.name, func(t *testing.T) {
			sh(t, disk.make)
			await(t, disk.find)
			before := sh(t, "readlink -f $("+disk.find+")")
			follow(t, keepOf(t, before+"/queue/read_ahead_kb", "3000"))
			follow(t, keepOf(t, before+"/bdi/max_ratio", "37"))
			sh(t, disk.rename)
			await(t, "cd $("+disk.find+"); grep -x 3000 queue/read_ahead_kb; grep -x 37 bdi/max_ratio")
			name := before[strings.LastIndexByte(before, '/')+1:]
			if now := sh(t, "basename $("+disk.find+")"); now != name {
				sh(t, "udevadm settle; ! grep -x 3000 /sys/block/"+name+"/queue/read_ahead_kb")
			} else if disk.name != "NVMe" {
				t.Errorf("it is still %s", name)
			}
		})
	}
}

// The lines for the kernel's caches are those that mountd would write.
const serveNFS = `
mkdir -p /export; mount -t tmpfs export /export
mount -t nfsd nfsd /proc/fs/nfsd
echo '-3 +4' >/proc/fs/nfsd/versions; echo 'tcp 2049' >/proc/fs/nfsd/portlist; echo 2 >/proc/fs/nfsd/threads
never=2147483647
echo "nfsd 127.0.0.1 $never local" >/proc/net/rpc/auth.unix.ip/channel
echo "local /export $never 9218 65534 65534 0" >/proc/net/rpc/nfsd.export/channel
printf '%s\n' "local 1 \\x00000000 $never /export" >/proc/net/rpc/nfsd.fh/channel`

// keepsOnMounts mounts each file system again, once another has taken its number.
func keepsOnMounts(t *testing.T) {
	for name, fs := range map[string]struct{ make, mount, bdi string }{
		"nfs":   {serveNFS, "mount -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 127.0.0.1:/", ""},
		"fuse":  {"", "bindfs /etc", ""},
		"btrfs": {"truncate -s 128M /tmp/fs; losetup /dev/loop6 /tmp/fs; mkfs.btrfs -q /dev/loop6", "mount -t btrfs /dev/loop6", "/sys/fs/btrfs/*/bdi"},
	} {
		t.Run(name, func(t *testing.T) {
			point := "/mnt/my-" + name
			if fs.bdi == "" {
				fs.bdi = "/sys/class/bdi/$(findmnt -rno MAJ:MIN " + point + ")"
			}
			mount, resolve := fs.mount+" "+point+" >/dev/null 2>&1", "readlink -f $(echo "+fs.bdi+")"
			sh(t, fs.make+"\nmkdir -p "+point+" /mnt/taker; "+mount)
			before := sh(t, resolve)
			follow(t, keepOf(t, before+"/read_ahead_kb", "3000"))
			sh(t, "cat "+before+"/read_ahead_kb", "3000")
			sh(t, "umount "+point+"; sleep 2; mount -t tmpfs taker /mnt/taker; "+mount)
			if after := sh(t, resolve); after == before {
				t.Errorf("it is still %s", before)
			}
			await(t, "udevadm settle; grep -x 3000 $("+resolve+")/read_ahead_kb")
		})
	}
}
