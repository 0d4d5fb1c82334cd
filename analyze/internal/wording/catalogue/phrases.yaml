# What findings and checks say, by the key of a findings.Phrase.
#
# ${name} is a blank. It is filled from the phrase's values, or else the finding's subject or figures, which are written by their units.
# ${name:form} writes a value in one of the forms of catalogue.go. ${ios} and ${Ios} are the word for a disk's requests.

# findings/amplification.go
amplification.read: read
amplification.wrote: wrote
amplification.relative: ${subject} ${verb} ${amplification:number} times as much for the same work.
amplification: ${subject} ${verb} ${moved}, which is ${amplification:number} times what the program asked for.

# findings/bottleneck.go
bottleneck.time: time
bottleneck.loss: loss
bottleneck: Waits lead to ${subject} for ${share:part} of the ${whole}.

# findings/cache.go
served-from-cache: "The figure is the page cache's: ${from_disk} of the bytes read came from a disk."
served-from-cache.by-bytes: "The comparison is unfair to the disk: ${faster} read ${faster_disk_read} from one, against ${disk_read} on the other side."
served-from-cache.by-share: "The comparison is unfair to the disk: ${faster_from_disk} of the bytes that ${faster} read came from one, against ${from_disk} on the other side."

# findings/channels.go
small-pipe: "The ${subject} holds ${buffer:size}, less than a burst: its writer waits ${full:part} of the time and its reader ${empty:part}, in turns."
small-pipe.reason: the stages take turns, since their pipe holds only ${buffer:size}
nagle: "${process} sends in small parts on ${subject}. Nagle's algorithm holds the last until the first is acknowledged, which the peer delays: ${waits} waits of ${mean_wait}. Neither end is busy."
nagle.reason: Nagle's algorithm in ${process} meets a delayed acknowledgement

# findings/cold.go
served-from-cache.phases: "The figure of ${phases} is not a disk's: its reads were meant to be cold, but ${from_disk} of the bytes came from a device."
served-from-cache.zfs: "The figure is that of ZFS's cache: at most ${from_disk} of the bytes read came from a disk."
served-from-cache.loop: "The figure is not a disk's: ${subject} answered ${read} of reads from the cache or the holes of its backing file."

# findings/concurrency.go
concurrency: The number of working threads went from ${base_workers:tenths} to ${new_workers:tenths}.
concurrency.locked: "The number of working threads went from ${base_workers:tenths} to ${new_workers:tenths}, though as many are alive: the rest wait on a lock or condition."
concurrency.waiting: The number of working threads went from ${base_workers:tenths} to ${new_workers:tenths}, though as many are alive.
concurrency.more: The number of working threads went from ${base_workers:tenths} to ${new_workers:tenths}, and the side with more is the slower.

# findings/confounded.go
confounded: "Several things changed that could each explain it: ${subject}."
confounded.machine: The machine changed between the two sides, and that alone could explain it.

# findings/cpu.go
neighbour.one: ${name} (${part:percent})
neighbour.cpu: It waits for a CPU behind other programs for ${share} of the time, led by ${others}.
neighbour.cpu-unnamed: Other tasks used ${other_cpus:tenths} CPUs while it waited for one for ${share} of the time. This tier cannot name them.
confined: Its own threads wait for each other's CPU, though the machine's ${cpus} CPUs are ${idle:percent} idle.
single-core: One core is full, though the machine's ${cpus} CPUs are ${machine_idle} idle.
single-core.reason: several tasks share the work, but they run one at a time
page-faults: It takes ${faults} page faults a second, for fresh memory in small pages.

# findings/dirty.go
limit.zfs: It writes faster than the pool takes the data, and ZFS's write throttle holds it for ${share} of the time.
limit.dirty-setting: "It dirties pages faster than they are written back, and is held for ${share} of the time: ${setting} is ${value}.${why_not}"
limit.dirty-cgroup: "It dirties pages faster than they are written back, and is held for ${share} of the time. Its share of dirty memory follows its cgroup's size: ${limit}."
limit.dirty: It dirties pages faster than they are written back, and is held for ${share} of the time.${why_not}
limit.not-in-v1: " Its memory limit does not set this threshold under cgroup v1."
limit.not-on: " Its memory limit does not set this threshold on ${type}."
limit.not-journalled: " Its memory limit does not set this threshold with data=journal."

# findings/disk_neighbours.go
neighbour.disk: "Others use ${subject} too. Of its time, these have: ${others}."
neighbour.reads: Others read ${others_read} from ${subject} meanwhile. This tier cannot name them.
neighbour.writes: Others wrote about ${written} to ${subject} meanwhile. This tier cannot name them.

# findings/files.go
fragmented.exactly: ${extents}
fragmented.at-least: at least ${extents}
fragmented: ${subject} lies in ${number} extents of ${mean_extent:size} on average, and each takes a request of its own.
fragmented.reason: the file is fragmented into ${number} extents
unwritten-extents: ${subject} was preallocated and never written (${unwritten:size} was left). Each write there changes an extent, so its sync waits for the journal too.
unwritten-extents.reason: the writes go to unwritten, preallocated extents
evicted: ${subject} evicts the cached pages of ${file}, so ${read_again} is read from disk again.
evicted.reason: it reads them again, since ${subject} evicts them from the cache
frozen: Its file system was frozen, as for a snapshot, and its writes waited ${waited} for the thaw.

# findings/layers.go
plateau.requests: ${requests} requests/s
plateau.bytes: ${bytes:bytes}/s
plateau.mebibytes: ${bytes:size}/s
plateau: ${disk} is busy and keeps to ${rate} for ${kept_for}. A round number that steady is how a cap looks, such as a cloud volume's.
slow-layer.against: ", and ${its:seconds} in ${other}"
slow-layer.member: "${array} waits for one of its devices, ${layer}: a ${op} takes ${latency} there${against}."
slow-layer: "The ${kind} layer ${layer} adds ${adds} of the stack's time: a ${op} takes ${latency} there${against}."

# findings/limits.go
limit: "A cgroup limit holds it for ${share} of the time: ${limit}."

# findings/mechanisms.go
mechanism: In ${frame}, ${says}.

# findings/memory.go
limit.memory: "Its memory met a cgroup limit ${hits} times: ${limit}."
cache-thrash: "Its data does not fit the page cache: ${read_again} of the ${disk_read} read from disk had been cached and evicted."

# findings/network.go
listen-overflow: The listen queue of ${subject} dropped ${drops:number} connections.
packet-loss: Packets of ${task} are lost.
remote-server: The time is spent at ${subject}, which was not recorded.

# findings/noisy.go
noisy: Throughput scatters by ${scatter} over the ${runs} runs.
noisy.lone: Only runs made in turn can tell this from the machine's own drift.

# findings/overhead.go
profiler-overhead: Profiling took about ${share} of the workload's time.
profiler-overhead.imported: The profiler's own code, such as mcount, is ${share} of ${profile}. It inflates the CPU time, most where calls are many.
profile.new: the new profile
profile.base: the base profile
profile: the profile
lost-samples.ring: ${count:number} samples or process events
lost-samples.kind: ${count:number} ${kind}
lost-samples.requests: Lull missed ${losses}. The times by cause are complete, but the disks' figures leave them out.
lost-samples.replies: Lull had no room for ${losses} on sockets. The count of requests and their latencies leave them out.
lost-samples: Lull had no room for ${losses}. Their time is left out, or shown as unknown.

# findings/overlap.go
no-overlap.was: " (${before:percent} on the faster side)"
no-overlap.reach: " Full overlap would give ${rate}."
no-overlap: "The CPU and ${subject} take turns: both are busy ${both_busy} of the time${was}.${reach}"

# findings/reported_benchmark.go
served-from-cache.memory: This test measures memory, not the disk.
unflushed.fast: The writes were not flushed, so the rate may be that of the page cache and not the disk's.
served-from-cache.reread: The data had just been read or written, so as far as it fits in memory, the rate is that of the page cache.
served-from-cache.latency: "A request took ${latency}, which is too short for a disk: the rate is that of memory."
slow-source: The data came from the kernel's random generator, whose own speed may be the limit.
unflushed.slow: The writes were not flushed, but they went far too slowly for the page cache. With a flush they would be no faster.
sync-latency.tail: " (p99 ${p99})"
sync-latency.made: " The job made ${syncs} a second, which is ${share:part} of its time."
sync-latency: A sync takes ${mean}${tail}, which allows one thread ${most:number} commits a second at most.${made}
small-requests.durable: "Each write of ${block:size} waits to be durable, so this measures latency, not bandwidth: ${latency} a write, ${calls} a second."
small-requests.direct: "Direct requests of ${block:size} go one at a time, so this measures latency, not bandwidth: ${latency} each, ${calls} a second."
small-requests.tiny: "Blocks of ${block:size} measure the cost of a call, not bandwidth: ${latency} each, ${calls} a second."
queue-depth.reached: By Little's law, ${reached} of the ${asked} requests asked for were in flight.
queue-depth.pauses: "fio's latencies cover only ${share:percent} of the time. The rest passed between requests: in syncs, which fio before 3.5 does not time, or in pauses that the job asked for."
queue-depth.buffered: Without --direct=1, libaio does each request while it submits it. Each thread has one in flight, not ${each:number}, and the latency is mostly fio's own queue.
queue-depth.serial: By Little's law, ${reached} of the ${asked} requests asked for were in flight. This I/O engine is synchronous, and ignores iodepth.
queue-depth.submitting: The job spent ${share:percent} of its time blocked in submitting requests (slat), so the device may have seen fewer than ${asked} at once. libaio blocks there without --direct=1, and when the device's queue is full.
queue-depth.full: By Little's law, ${reached} of the ${asked} requests asked for were in flight. The latency includes their wait behind one another.
flat-rate: The rate stays flat at ${round:number} ${unit}. So round a figure looks like a cap, such as a cloud volume's, a cgroup's or the test's own.

# findings/reported_machine.go
disk-load.kind: ${rate:number} ${kind} a second of ${wait:seconds} each
disk-load.in-flight: ${in_flight} in flight
disk-load.with: ", with ${kinds}"
disk-load.slow: " It is idle much of the time, but slow when used."
disk-load.idle: " On average it is not the limit."
disk-load.serial: " Requests come one at a time, so its latency sets the pace. It may do more with more in flight."
disk-load.quick: " That does not show that it is full: it answers quickly, and %util means little on a device that works in parallel."
disk-load.saturated: " Requests queue, so it looks saturated: it finishes one every ${every:seconds}."
disk-load: ${subject} was ${busy:part} busy${with}.${reading}
since-boot: The only report is the mean since boot, which says little of the slow moment. Give the tool an interval, as in `iostat -x 1 5`.
swapping: The machine swaps ${swapped:bytes}/s, so it is short of memory, and some of its I/O is that.
low-memory: "The machine is out of memory: ${available:size} of ${total:size} is available, the page cache included."
reclaim: kswapd takes ${share:percent} of a CPU to look for memory that it can free.
stolen-time: The hypervisor took ${steal} of the CPUs' time.
iowait: iowait of ${iowait} is idle CPU time while a task waits for I/O. It shows that tasks wait, not that a device is at fault.
iowait.low: iowait is low, but it hides waits behind busy CPUs, and counts none for locks or most network file systems.
iowait.thrashing: "With no room for a cache, iowait of ${iowait} is probably thrashing: programs read their own code and data again and again."
iowait.blocked: The mean number of blocked tasks is ${blocked}. ${reading}

# findings/reported_next.go
longest-call: ${share:percent} of the time is ${calls} calls of ${subject}, at ${each} each.
next-step.monitor: The input does not show who waits, or for what.
next-step.blocked: The input does not show what holds these tasks up, or how often.
next-step.memory: The input does not show what the storage can do.
next-step.job: Only that machine can show what holds it back.
other-pairs.labels: ${labels}
other-pairs.phases: "`lull import` lists them"
other-pairs: The input does not say which two of ${results} to compare; ${offer}.
confounded.tests: The two tests differ in ${subject}, so the change cannot be put down to any one of these.

# findings/requests.go
small-requests.was: " (${before:size} on the faster side)"
small-requests.calls: It makes ${calls} reads and writes a second, of ${mean_size:size} each${was}.
small-requests: "${Ios} to ${subject} are small: ${mean_size:size} on average."
small-requests.shrank: ${Ios} to ${subject} shrank from ${before:size} to ${mean_size:size}.
queue-depth: ${subject} has only ${depth:tenths} ${ios} in flight while it is busy.
queue-depth.fell: ${Ios} in flight on ${subject} fell from ${before:tenths} to ${depth:tenths}.
queue-depth.queued: "${few} More are waiting: ${queued:percent} of their time is spent in the queue before the device."

# findings/syncs.go
frequent-syncs.was: " (${before:size} on the faster side)"
frequent-syncs: ${subject} is flushed ${flushes} times a second, once for each ${each:size} written${was}.

# findings/unflushed.go
unflushed: "The throughput is overstated: about ${dirty} of the ${written} written had not reached the disk at the end."
write-cache: "The throughput may be overstated: ${subject} took ${written} into a volatile cache, and no flush reached it."

# findings/waits.go
wait-length: There are ${count_ratio:times} as many waits for the same work (${before:number} and ${after:number}), each ${longer:times} as long (${base_length} and ${new_length}).
wait-count: ${waits} A timer tick may end a wait too, so a long one can count as several.

# checks/checks.go
interrupt-latency.name: interrupt latency
interrupt-latency.confirmed: Interrupts and wake-ups are late
interrupt-load.name: interrupt load
interrupt-load.confirmed: Interrupts take the workload's CPU
paging.name: paging
paging.confirmed: The program is being paged in
device-slower.name: a slower device
device-slower.confirmed: The device is slower
more-requests.name: more disk requests
more-requests.confirmed: The same work takes more disk requests
steal.name: steal
steal.confirmed: The hypervisor takes the workload's CPU
check.time: the time
check.change: the change
check.not-shown: the input does not show it
check.monitored: ${share:percent} of the CPUs' time
check.part: ${share:percent} of ${whole}
check.seconds: ${after:seconds}
check.both: ${before:seconds} -> ${after:seconds}

# checks/beyond.go
check.others: such waits of other programs are ${part}
check.unseen: ${part} is waits for something that was not seen

# checks/devices.go
check.disk-waits: disk waits are ${part}
check.one-run: it takes two runs that differ
check.few-requests: a side made too few requests to compare
device-slower: a ${op} takes ${before:seconds} -> ${after:seconds}
device-slower.none: the faster side made no ${op}s
device-slower.unlike: ${times}, but their size or depth changed too
more-requests: ${before:number} -> ${after:number}
paging: ${part}, with ${faults:number} major faults
paging.none: no major faults
paging.either: ${faults:number} major faults, which may be of code or of data

# checks/interrupts.go
interrupt-latency.unknown: it takes the ebpf tier, and a run long enough for some timers to fire
interrupt-latency: timers ${timers} late
interrupt-latency.wake-ups: ${late}, wake-ups ${wake_ups}
interrupt-load.elsewhere: ${part}, but they keep ${cpus:tenths} other CPUs busy
interrupt-load.unknown: only the ebpf tier times interrupts; /proc/stat may leave them out
steal.unknown: /proc/stat could not be read
steal.elsewhere: the machine's stolen time could be up to ${part}
