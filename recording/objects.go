package recording

import "time"

// An ObjectKind says what an Object is. A reader must allow for kinds that it does not know.
type ObjectKind uint8

// The kinds of object. Their values are part of the file format.
const (
	ObjectFile ObjectKind = iota + 1
	// ObjectFolder stands for the calls that take a path in it, and for those of its files that are not kept singly.
	ObjectFolder
	ObjectPipe
	ObjectTCP
	ObjectUnix
	ObjectSocket // of another protocol
	// ObjectSpecial is a character device, or a descriptor with no file, such as an eventfd.
	ObjectSpecial
)

// A Condition is what held for an object when a wait on it began.
type Condition uint8

// The conditions. Their values are part of the file format.
const (
	ConditionUnknown    Condition = iota
	ConditionEmpty                // a reader found nothing in the buffer
	ConditionFull                 // a writer found no room in the buffer
	ConditionWindow               // the peer's TCP window was closed
	ConditionNagle                // Nagle's algorithm held data back for an acknowledgement
	ConditionRetransmit           // TCP was recovering from a loss
	ConditionFrozen               // the file system was frozen
	ConditionRetry                // a call on it had just been refused, and the wait is a sleep
)

// An Object is a thing that a wait or a system call is about.
type Object struct {
	Kind ObjectKind
	// Name is the last part of a file's path, a pipe's number, or the address of a socket's server.
	// It is "" for a folder, and for the sum of all that were too many to keep.
	Name Name
	// Folder is the rest of the path, or "" if that is not known.
	Folder Name
	// Mount is the type of a file's file system and its options, as in "ext4 rw,noatime".
	Mount Name
	// Accepted is true for the server's end of its connections, which are all one object.
	Accepted bool
	// Condition is set only for waits. Objects that differ in nothing else are one thing.
	Condition Condition
	// Host names its machine, in a run that joins those of several. It is "" for the workload's own.
	Host Name
}

// Object returns the zero Object for the ID 0.
func (r *Run) Object(id ObjectID) Object {
	if id == 0 {
		return Object{}
	}
	return r.Objects[id-1]
}

// Thing returns an object without its Condition, so that a wait's equals that of the calls on it.
func (r *Run) Thing(id ObjectID) Object {
	object := r.Object(id)
	object.Condition = ConditionUnknown
	return object
}

// A Call is a kind of system call.
type Call uint8

// The kinds of call. Their values are part of the file format.
const (
	CallRead Call = iota
	CallWrite
	CallSync
	// A call of splice, sendfile or copy_file_range counts at its source and at its destination.
	CallCopyFrom
	CallCopyTo
	CallOpen
	CallStat
	CallRename
	CallUnlink
	CallList // of a folder
	// These three are no system calls, and have no time: direct requests by AIO or io_uring, and pages written back.
	CallSubmitRead
	CallSubmitWrite
	CallWriteback
	// CallFault is a fault on a mapped file that had to look for its page. It has no time either.
	CallFault
	// These two are recv, send and their like, which Activity leaves out.
	CallReceive
	CallSend
	// CallEvict is no call either, but a page or a larger folio that left the cache. Its Process may be an outsider.
	CallEvict
	// CallMap maps a file to be read, and has the length as its bytes. The loader's mappings are left out.
	CallMap
)

// Calls totals one process's like calls on one object that ended in a slice.
type Calls struct {
	Object ObjectID
	// Process is the caller's first thread. It is 0 for pages written back.
	Process       ThreadID
	Call          Call
	Count, Bytes  uint64
	Time, Longest time.Duration
	// Missed counts the calls that read from storage, and Fetched the bytes that they read there.
	Missed, Fetched uint64
	// Sequential counts the calls that began where the one before on that file ended.
	Sequential uint64
}

// CallLatencies counts the calls of all processes on one object whose times share a bucket.
type CallLatencies struct {
	Object ObjectID
	Call   Call
	Bucket Bucket
	Count  uint32
}

// SystemCalls totals one process's system calls that ended in a slice, and share a name and a result.
type SystemCalls struct {
	Process ThreadID
	// Name is a series named SystemCall.
	Name  SeriesID
	Count uint64
	Time  time.Duration
}

// A Property is a figure that describes an object.
type Property uint8

// The properties. Their values are part of the file format.
const (
	PropertyOpenMode    Property = iota // the Mode bits with which it was used
	PropertySize                        // of a file, in bytes
	PropertyBuffer                      // bytes that a pipe or a socket's send buffer holds
	PropertyRoundTrip                   // smoothed, in nanoseconds
	PropertyRetransmits                 // the most segments that one connection had sent again
	PropertyExtents                     // runs of a file's blocks that are apart on the device
	PropertyMapped                      // bytes in those extents
	PropertyUnwritten                   // of those, bytes that were allocated and never written
	PropertyShared                      // of those, bytes that another file or a snapshot has too; only in older recordings
)

// MostExtents is the number of a file's extents that are read.
const MostExtents = 1 << 14

// The bits of PropertyOpenMode.
const (
	ModeDirect = 1 << iota
	ModeSync   // O_SYNC or O_DSYNC
	ModeAppend
	ModeNonblock
	ModeNoDelay // TCP_NODELAY
)

// A Reading is the value that a property had during a slice in which its object was used.
type Reading struct {
	Object   ObjectID
	Property Property
	Value    uint64
}

// ObjectUse is what a slice holds of its objects, apart from the waits on them.
type ObjectUse struct {
	// Traced is the part of the slice in which calls were counted. If counting stopped for its cost, that cost is left out.
	Traced    time.Duration
	Calls     []Calls
	Latencies []CallLatencies
	Readings  []Reading
	System    []SystemCalls
}
