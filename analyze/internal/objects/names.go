package objects

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"lull/analyze/internal/tally"
	"lull/recording"
)

// Label is what a sentence calls an object. It is "" for none.
func Label(o recording.Object) string {
	switch {
	case o.Kind == recording.ObjectFolder && o.Folder != "":
		return path.Join(path.Base(string(o.Folder)), "*")
	case o.Kind == recording.ObjectPipe && o.Folder == "":
		return "a pipe"
	case o.Name == "":
		return ""
	case o.Kind == recording.ObjectTCP:
		return "TCP " + socketName(o)
	case o.Kind == recording.ObjectUnix:
		return "Unix " + socketName(o)
	case o.Kind == recording.ObjectSocket:
		return "socket " + string(o.Name)
	}
	return string(o.Name)
}

func socketName(o recording.Object) string {
	if o.Accepted {
		return "clients of " + string(o.Name)
	}
	return string(o.Name)
}

// FolderOf returns the object that stands for all files in the folder of a file, or the object itself.
func FolderOf(o recording.Object) recording.Object {
	if o.Kind == recording.ObjectFile && o.Folder != "" {
		return recording.Object{Kind: recording.ObjectFolder, Folder: o.Folder}
	}
	return Identity(o)
}

// The classes of object.
const (
	ClassFile   = "file"
	ClassFolder = "folder"
	ClassPipe   = "pipe"
	ClassSocket = "socket"
	ClassLock   = "lock"
	ClassOther  = "other"
)

var classes = map[recording.ObjectKind]string{
	recording.ObjectFile: ClassFile, recording.ObjectFolder: ClassFolder, recording.ObjectPipe: ClassPipe,
	recording.ObjectTCP: ClassSocket, recording.ObjectUnix: ClassSocket, recording.ObjectSocket: ClassSocket,
}

// Class returns one of the classes.
func (o *Object) Class() string {
	if o.Lock != "" {
		return ClassLock
	}
	return cmp.Or(classes[o.Kind], ClassOther)
}

// Title is what a table calls it: a whole path, a socket's address, or a pipe's ends.
func (o *Object) Title() string {
	title := cmp.Or(Label(o.Object), map[string]string{ClassFile: "other files", ClassFolder: "other folders", ClassSocket: "other sockets"}[classes[o.Kind]], "others")
	switch {
	case o.Kind == 0 && o.Lock != "":
		return o.Lock
	case o.Folder != "":
		title = path.Join(string(o.Folder), cmp.Or(string(o.Name), "*"))
	case o.Kind == recording.ObjectPipe && o.Name == "":
		title = "other pipes"
	case o.Kind == recording.ObjectPipe:
		title = "pipe" + o.Ends()
	}
	if o.Lock != "" {
		return o.Lock + " on " + title
	}
	return title
}

// Ends names the processes that wrote and read most, as " from tar to gzip".
func (o *Object) Ends() (words string) {
	if writer := Commonest(o.Writers); writer != "" {
		words = " from " + writer
	}
	if reader := Commonest(o.Readers); reader != "" {
		words += " to " + reader
	}
	return words
}

// Commonest returns the name with the largest amount, or "".
func Commonest(amounts map[string]float64) string {
	if len(amounts) == 0 {
		return ""
	}
	return tally.Ranked(amounts)[0]
}

var digits = regexp.MustCompile(`\d+`)

// likenesses are ever looser keys by which two runs' objects have one role.
var likenesses = []func(*Object) string{
	(*Object).Title,
	func(o *Object) string { return digits.ReplaceAllString(string(o.Folder), "") + "/" + Label(o.Object) },
	func(o *Object) string { return Label(o.Object) },
	func(o *Object) string { // another port, another number in a file's name, or another scratch folder
		if o.Kind == recording.ObjectFolder {
			return path.Dir(string(o.Folder))
		}
		return strings.TrimRight(digits.ReplaceAllString(o.Title(), "0"), "0")
	},
}

// Match pairs the objects of two sides. One of a pair is nil where the other has no like.
func Match(base, next []*Object) (pairs [][2]*Object) {
	partner, taken := map[*Object]*Object{}, map[*Object]bool{}
	for _, likeness := range likenesses {
		key := func(o *Object) string {
			if o.Kind == 0 || o.Kind == recording.ObjectPipe {
				return o.Title()
			}
			return o.Class() + o.Lock + "\x00" + likeness(o)
		}
		waiting := map[string][]*Object{}
		for _, o := range base {
			if !taken[o] {
				waiting[key(o)] = append(waiting[key(o)], o)
			}
		}
		for _, o := range next {
			if like := waiting[key(o)]; partner[o] == nil && len(like) > 0 {
				partner[o], taken[like[0]], waiting[key(o)] = like[0], true, like[1:]
			}
		}
	}
	for _, o := range next {
		pairs = append(pairs, [2]*Object{partner[o], o})
	}
	for _, o := range base {
		if !taken[o] {
			pairs = append(pairs, [2]*Object{o, nil})
		}
	}
	return pairs
}
