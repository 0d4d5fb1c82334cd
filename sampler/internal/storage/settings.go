//go:build linux

package storage

import (
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

var (
	diskFiles = strings.Fields(`device/model device/queue_depth queue/scheduler queue/nr_requests queue/max_sectors_kb
		queue/rotational queue/nomerges queue/rq_affinity queue/wbt_lat_usec queue/write_cache queue/read_ahead_kb
		queue/logical_block_size queue/io_poll loop/dio`)
	// identifyingOptions tell one mount from another of the same kind, and say nothing of its speed.
	identifyingOptions = strings.Fields(`lowerdir lowerdir+ datadir+ upperdir workdir subvol subvolid addr clientaddr mountaddr
		port mountport fd pgrp pipe_ino context fscontext defcontext rootcontext user username domain name secret fsid`)
	// modules names the modules of drivers that sysfs does not link to them.
	modules = map[string][]string{"dm": {"dm_mod"}, "md": {"md_mod"}, "ram": {"brd"}, "nullb": {"null_blk"}, "nvme": {"nvme", "nvme_core"}}
)

// refresh rereads the settings of a disk that is still there.
func (f *Finder) refresh(d *disk) {
	if identity(d.folder) == d.identity {
		d.settings = f.diskSettings(d)
	}
}

func (f *Finder) diskSettings(d *disk) []recording.Setting {
	var settings []recording.Setting
	for _, file := range diskFiles {
		settings = kfile.AppendSetting(settings, filepath.Base(file), d.folder+"/"+file)
	}
	settings = appendWriteback(settings, d.folder+"/bdi")
	drivers, owners := driversOf(d)
	settings = append(settings, recording.Setting{Name: "driver", Value: strings.Join(drivers, " on ")})
	for _, module := range owners {
		folder := f.sys + "/module/" + module + "/parameters/"
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			settings = kfile.AppendSetting(settings, module+"."+entry.Name(), folder+entry.Name())
		}
	}
	return slices.DeleteFunc(settings, func(s recording.Setting) bool { return strings.HasPrefix(s.Value, "/") })
}

// driversOf returns the disk's driver and that of its controller, such as sd and ahci, and their modules.
func driversOf(d *disk) (drivers, owners []string) {
	folder, err := filepath.EvalSymlinks(d.folder + "/device")
	for ; err == nil && folder != "/" && len(drivers) < 2; folder = filepath.Dir(folder) {
		link, err := os.Readlink(folder + "/driver")
		if err != nil || filepath.Base(link) == "pcieport" {
			continue
		}
		driver := filepath.Base(link)
		module := strings.ReplaceAll(driver, "-", "_")
		if link, err := os.Readlink(folder + "/driver/module"); err == nil {
			module = filepath.Base(link)
		}
		drivers, owners = append(drivers, driver), append(owners, modulesOf(module)...)
	}
	if drivers == nil { // a virtual disk is named after its driver
		driver := d.name
		if end := strings.IndexAny(driver, "-/0123456789"); end > 0 {
			driver = driver[:end]
		}
		return []string{driver}, modulesOf(driver)
	}
	return drivers, slices.Compact(owners)
}

func modulesOf(driver string) []string {
	if names := modules[driver]; names != nil {
		return names
	}
	return []string{driver}
}

// appendWriteback adds the bounds on a device's dirty pages. The kernel keeps one ratio,
// and shows it as max_ratio and as max_bytes of a threshold that drifts with free memory.
// Only the one that was set is steady, and a ratio that is no whole percentage was set in bytes.
func appendWriteback(settings []recording.Setting, bdi string) []recording.Setting {
	settings = kfile.AppendSetting(settings, "strict_limit", bdi+"/strict_limit")
	perMillion, _ := strconv.ParseUint(kfile.Text(bdi+"/max_ratio_fine"), 10, 64)
	inBytes := perMillion%10_000 != 0
	if !inBytes {
		settings = kfile.AppendSetting(settings, "max_ratio", bdi+"/max_ratio")
	}
	for _, setting := range kfile.AppendSetting(nil, "max_bytes", bdi+"/max_bytes") {
		amount, _ := strconv.ParseUint(setting.Value, 10, 64)
		if setting.Value = "max"; inBytes {
			setting.Value = strconv.FormatUint(roundCoarsely(amount), 10)
		}
		settings = append(settings, setting)
	}
	return settings
}

// roundCoarsely rounds to the nearest of 2, 3, 4, 6, 8, 12 and so on.
func roundCoarsely(n uint64) uint64 {
	step := uint64(1) << max(bits.Len64(n)-2, 0)
	return (n + step/2) / step * step
}

// refresh rereads a file system's own settings, if it is still there.
func (s *store) refresh() {
	if s.bdi == "" {
		return
	}
	if settings := appendWriteback(kfile.AppendSetting(nil, "read_ahead_kb", s.bdi+"/read_ahead_kb"), s.bdi); settings != nil {
		s.bdiSettings = settings
	}
}

// noticeRemount takes up the present options of a file system that is still mounted in the same place.
func (f *Finder) noticeRemount(s *store) {
	for _, m := range f.mounts.All() {
		if s.mount != nil && m.ID == s.mount.ID && m.Number == s.mount.Number && m.Point == s.mount.Point {
			s.mount = m
		}
	}
}

func (s *store) settings() []recording.Setting {
	s.refresh()
	return append([]recording.Setting{
		{Name: "fstype", Value: s.mount.Type},
		{Name: "mount_options", Value: steadyOptions(s.mount.Options)},
	}, s.bdiSettings...)
}

func steadyOptions(options []string) string {
	var steady []string
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		if strings.Contains(value, "/") {
			option = key
		}
		// An SELinux context is quoted, and may hold commas.
		if !slices.Contains(identifyingOptions, key) && !strings.Contains(option, `"`) && !slices.Contains(steady, option) {
			steady = append(steady, option)
		}
	}
	return strings.Join(steady, ",")
}
