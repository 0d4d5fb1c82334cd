# What to try, and what that trades away, by the key of a findings.Advice. Blanks are as in phrases.yaml.
# Advice on one setting takes its trade from trades.yaml.

# findings/amplification.go
less-readahead:
  try: Lower read_ahead_kb, advise random access, or read whole blocks.
whole-blocks:
  try: Write whole blocks.
  trade: Its buffers take more memory, and each request takes longer.

# findings/bottleneck.go
call-outside-lock:
  try: Have ${task} make its call outside the lock.
shorter-lock:
  try: Have ${task} hold the lock for less time.
more-connections:
  try: Let ${task} have more connections open to ${server}.
  trade: That server gets more requests at once.
more-workers:
  try: Give ${task} more workers than its ${workers}.
  trade: Each takes memory.

# findings/cache.go
evict-first:
  try: To measure the disk, evict the file first (dd if=FILE iflag=nocache count=0), or read with O_DIRECT.
same-caches:
  try: "Start both sides with the same caches: run each twice, or mount the file system afresh."

# findings/channels.go
larger-pipe:
  try: Enlarge the pipe with fcntl(F_SETPIPE_SZ), or put a buffer such as mbuffer between the stages.
  trade: The buffer takes memory.
no-delay:
  try: Set TCP_NODELAY on the socket in ${process}, or have it send each message in one write.
  trade: More small packets.

# findings/cold.go
zfs-cache:
  try: ZFS keeps its own cache, whatever a program asks. To measure the disks, use a dataset with primarycache=metadata.
unmapped-file:
  try: To measure a disk, use a file on one that no other program has mapped.
direct-loop:
  try: To measure the disk, set the loop device up with losetup --direct-io=on.

# findings/concurrency.go
split-lock:
  try: Hold the lock for less of the work, or split it.
see-threads:
  try: See what the rest wait for (lull report --threads).

# findings/confounded.go
one-at-a-time:
  try: Change one thing at a time, on one machine.

# findings/cpu.go
idle-cpus:
  try: Let it use the idle CPUs (see its affinity and cpuset).
  trade: Other programs have fewer CPUs to themselves.
huge-pages:
  try: Have it reuse its large buffers, or ask for huge pages for them (madvise MADV_HUGEPAGE).
  trade: It holds more memory.

# findings/dirty.go
zfs-pool:
  try: Look at the pool's disks with zpool iostat. A larger zfs_dirty_data_max absorbs only a burst.
see-dirty-limits:
  try: Look at vm.dirty_ratio and the device's bdi/max_bytes.
more-dirty:
  try: Raise ${subject}. That absorbs a burst; a steady writer gets the disk's speed.
raise-limit:
  try: Raise ${limit:place}.
raise-limit-or-direct:
  try: Raise ${limit:place}, or write with O_DIRECT.

# findings/disk.go
readahead-on:
  try: "Turn readahead on: read_ahead_kb of ${disk} is 0."
fetch-ahead:
  try: "It reads through page faults: fetch ahead with MADV_WILLNEED, or drop MADV_RANDOM if it reads in order."
  trade: Pages may be read that are never used.

# findings/explain.go
undo:
  try: Set ${setting} back to ${value}.

# findings/files.go
read-a-copy:
  try: To see what the extents cost, read a new copy of the file (cp --reflink=never).
reserve-space:
  try: Have the program that creates such files reserve their whole size first (fallocate).
  trade: The space is taken before it is used.
write-first:
  try: Have the program reuse its old files, or write each new one to its end before its first use. Leave the present file as it is.
  trade: Creating a file takes longer.
keep-cached:
  try: Have ${subject} leave that file's pages in the cache (no POSIX_FADV_DONTNEED or drop_caches).
  trade: They take memory until it is needed.
thaw:
  try: Thaw it (fsfreeze --unfreeze) as soon as the snapshot has begun, or take snapshots at a quiet time.

# findings/layers.go
raise-request-cap:
  try: Raise the volume's cap on requests, or make fewer and larger ones.
  trade: A higher cap costs more.
raise-byte-cap:
  try: Raise the cap on throughput of the volume or its machine, or move fewer bytes.
  trade: A higher cap costs more.
see-provision:
  try: Compare ${rate} with what ${subject} was provisioned for.
check-path:
  try: Check the link and the controller behind ${subject}.
write-mostly:
  try: Keep reads off ${subject} with md's writemostly flag, and check its health.
  trade: The other devices take all the reads.
check-health:
  try: Check the health of ${subject} (smartctl -a), and whether it is a slower model than the others.
no-crypt-workers:
  try: "Its time is not the cipher's. Try without its workers: cryptsetup refresh --perf-no_read_workqueue --perf-no_write_workqueue."
  trade: The cipher then runs on the CPU that submits or completes each request.
compare-ciphers:
  try: Compare the ciphers with cryptsetup benchmark, and see that the CPU's AES instructions are in use (/proc/crypto).
no-loop:
  try: Run it on the file system beneath ${subject}, or on a device of its own.
  trade: It needs a copy of its data there.
see-dm:
  try: "See what ${subject} does with dmsetup table and dmsetup status: snapshots and thin pools copy and look up blocks."
see-md:
  try: See in /proc/mdstat or the driver's statistics what ${subject} is doing.

# findings/limits.go
lift-limit:
  try: Raise or lift ${limit:place}

# findings/memory.go
more-memory:
  try: Give it more memory, or go through the data in pieces that fit.
  trade: The machine's other programs have less memory.

# findings/neighbour_actions.go
name-the-others:
  try: Find out who they are (sudo lull attach --all). They may be doing a part of its work.
other-cpus:
  try: Give ${names} other CPUs (taskset), or a lower priority (nice, cpu.weight).
  trade: Less is left for ${names}.
more-weight:
  try: Raise the cpu.weight of its cgroup.
other-disk:
  try: Run ${names} at another time, on another disk, or under a limit (io.max).
  trade: Less is left for ${names}.
other-disk-or-ionice:
  try: Run ${names} at another time, on another disk, or under a limit (io.max, ionice).
  trade: Less is left for ${names}.

# findings/network.go
longer-backlog:
  try: Have ${subject} listen with a backlog above ${backlog}. net.core.somaxconn caps it.
  trade: A burst then waits in the queue.
find-the-hop:
  try: Find the hop that drops them (mtr, and ip -s link at both ends).
record-the-server:
  try: Record the server at ${subject} on its own machine.

# findings/noisy.go
more-runs:
  try: Make longer or more runs, on a quiet machine.

# findings/overhead.go
no-profiler:
  try: measure throughput without the profiler, or use one that only samples
declare-work:
  try: Give the work with --work-command or --work-pattern.
record-less:
  try: Record with a shorter --interval, or watch a part of the workload.

# findings/overlap.go
overlap:
  try: Start the next request before working on the last one.
  trade: It takes a second buffer.

# findings/reported_next.go
attach-all:
  try: "While it is slow: sudo lull attach --all --duration 10s"
probe:
  try: "With the folder of the test: sudo lull probe FOLDER"
run:
  try: "With the same command: sudo lull run -- COMMAND"

# findings/requests.go
larger-calls:
  try: Read and write in larger pieces, such as 64 KiB or more.
  trade: Its buffers take more memory, and each request takes longer.
larger-requests:
  try: Make larger ${ios}, or more of them at once.
  trade: Its buffers take more memory, and each request takes longer.
deeper-queue:
  try: Keep more ${ios} in flight, with a deeper queue or more threads.
  trade: Its buffers take more memory, and each request takes longer.
see-queue:
  try: "See what holds requests back in ${subject}: its scheduler, or how many its driver takes at once."
queue-commands:
  try: Raise queue_depth of ${subject}, which is 1, if the device can queue commands.

# findings/syncs.go
sync-less:
  try: Sync less often, with more writes in each commit, or use a device that flushes faster.
  trade: "Durability: a crash loses what was written since the last sync."

# findings/unflushed.go
end-with-sync:
  try: To measure the disk, end with fsync (dd conv=fsync, fio --end_fsync=1).
durable-writes:
  try: To measure durable writes, end with fsync, or open with O_DSYNC.
