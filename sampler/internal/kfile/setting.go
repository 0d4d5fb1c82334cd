//go:build linux

package kfile

import (
	"os"

	"lull/recording"
)

// maxValue bounds the text of a setting.
const maxValue = 4096

// AppendSetting appends the value in a file, unless the file is missing or empty.
// The setting has a Path if the file's owner may write it.
func AppendSetting(settings []recording.Setting, name, path string) []recording.Setting {
	value := Choice(Text(path))
	if value == "" || len(value) > maxValue {
		return settings
	}
	if info, err := os.Stat(path); err != nil || info.Mode()&0o200 == 0 {
		path = ""
	}
	return append(settings, recording.Setting{Name: name, Value: value, Path: path})
}
