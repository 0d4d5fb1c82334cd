# Mechanisms that an expert knows at sight of a stack. The first entry that applies wins, so the specific comes before the
# general, and what explains comes before what merely runs inside it. All the time under one entry is one root.
#
#   frames  The stack holds one of these functions, of the kernel or the program. A name matches whole; * is any run of characters.
#   with    It holds one of these as well.
#   when    The entry applies only to a thread that is asleep there (waiting) or on a CPU (running).
#   within  The entry is one step of another's work. They make one root, which has this one's words if it has a fifth of the time.
#   says    A clause of at most 110 characters that is true of every such stack.
#   try     A remedy that follows from the mechanism, and is safe. trade is what it costs.
#   kind    What try changes: the program (the default), a setting of the machine or a mount, or nothing (measure).
# Interrupts borrow any thread's stack, so they come before whatever that thread was doing.
- id: conntrack-full
  frames: [early_drop]
  with: ["*nf_conntrack_alloc", init_conntrack, nf_conntrack_in]
  says: the connection tracking (conntrack) table is full, so the kernel searches it for an entry to drop
  try: Raise net.netfilter.nf_conntrack_max.
  trade: Each tracked connection takes about 300 bytes of kernel memory.
  kind: setting
- id: firewall-rules
  frames: [ipt_do_table, ip6t_do_table, nft_do_chain]
  when: running
  says: the firewall (iptables or nftables) checks each packet against its rules, one after another
  try: Look for long chains, and for the rules that match most packets, with `iptables-save -c` or `nft list ruleset`.
  kind: measure
- id: softirq-network
  frames: [net_rx_action]
  with: [run_ksoftirqd, common_interrupt, asm_common_interrupt]
  when: running
  says: the network's soft interrupt (NET_RX softirq) processes the packets that arrive
  try: See in /proc/softirqs whether NET_RX falls on a few CPUs only.
  kind: measure
- id: softirq-block
  frames: [blk_done_softirq, blk_complete_reqs]
  when: running
  says: the block layer's soft interrupt (BLOCK softirq) completes disk requests
- id: rcu-callbacks
  frames: [rcu_do_batch]
  when: running
  says: the kernel runs RCU callbacks, which free objects that were released earlier

# Any code can run short of memory, so these come before the code that did.
- id: huge-page-compaction
  frames: [try_to_compact_pages, "*alloc_pages_direct_compact"]
  with: [do_huge_pmd_anonymous_page, vma_alloc_anon_folio_pmd, alloc_anon_folio]
  says: a page fault stalls in memory compaction to get a transparent huge page (THP)
  try: Write defer to /sys/kernel/mm/transparent_hugepage/defrag.
  trade: Programs get small pages whenever no huge page is free.
  kind: setting
- id: direct-compaction
  frames: [try_to_compact_pages, "*alloc_pages_direct_compact"]
  says: an allocation stalls in memory compaction, which moves pages to make a contiguous block
- id: zone-reclaim
  frames: [node_reclaim, "*_node_reclaim"]
  with: [shrink_node]
  says: the kernel reclaims memory on the local NUMA node before it tries the other nodes
  try: Set vm.zone_reclaim_mode to 0.
  trade: More memory comes from other nodes, which are slower to reach.
  kind: setting
- id: direct-reclaim
  frames: [try_to_free_pages]
  says: an allocation finds too little free memory and reclaims some itself (direct reclaim)
- id: swap-in
  frames: [do_swap_page, shmem_swapin_folio, shmem_swapin_page]
  with: [swapin_readahead, swap_cluster_readahead, swap_vma_readahead, swap_read_folio, swap_readpage, zswap_load]
  says: a page that was swapped out is read back from swap
- id: numa-balancing
  frames: [do_numa_page, do_huge_pmd_numa_page, task_numa_work, migrate_misplaced_*]
  says: automatic NUMA balancing makes pages fault to learn who uses them, and moves them between nodes
  try: If the workload is already bound to its nodes, set kernel.numa_balancing to 0.
  trade: No program's pages follow it to another node any more.
  kind: setting
- id: page-migration
  frames: [migration_entry_wait*, pmd_migration_entry_wait]
  when: waiting
  says: the thread touches a page that the kernel is moving, and waits for the migration to end

# The JVM. A collection runs at a safepoint, and a thread may stop for one while it takes a lock.
- id: jvm-inspection
  frames: ["VM_HeapDumper::*", "VM_GC_HeapInspection::doit", "ParHeapInspectTask::work", "VM_ThreadDump::doit",
    "VM_PrintThreads::doit", "VM_GetAllStackTraces::doit", "VM_FindDeadlocks::doit"]
  says: the JVM dumps or inspects its heap or its threads, which stops the program at a safepoint
- id: jvm-explicit-gc
  frames: [JVM_GC, "VM_ParallelGCSystemGC::doit"]
  says: a call of System.gc() forces a garbage collection (GC)
  try: Remove the call, or under G1 run with -XX:+ExplicitGCInvokesConcurrent.
  trade: Memory, direct buffers included, is freed later.
- id: jvm-full-gc
  frames: ["G1FullCollector::*", G1FullGC*, "PSParallelCompact::invoke*", "MarkFromRootsTask::work",
    "UpdateDensePrefixAndCompactionTask::work", "FillDensePrefixAndCompactionTask::work", "GenMarkSweep::invoke_at_safepoint",
    "SerialFullGC::invoke_at_safepoint", "ShenandoahFullGC::*"]
  says: the JVM stops the program for a full garbage collection (GC) of the whole heap
  try: &see-gc See with `jstat -gccause PID 1s` how often it collects, and why; if the old generation stays nearly full after a full collection, the heap (-Xmx) is too small for what the program keeps.
  kind: measure
- id: jvm-allocation-stall
  frames: ["ZPageAllocator::alloc_page_stall", "ShenandoahPacer::pace_for_alloc", "ShenandoahControlThread::handle_alloc_failure",
    "ShenandoahController::handle_alloc_failure"]
  when: waiting
  says: an allocation stalls until the JVM's concurrent garbage collection (GC) has freed enough of the heap
  try: Raise the heap's limit (-Xmx), if the machine and the container have memory to spare.
  trade: The JVM uses more memory.
- id: jvm-gc
  frames: ["VM_G1CollectForAllocation::doit", "VM_G1Pause*::doit", "VM_G1TryInitiateConcMark::doit", "VM_GenCollect*::doit",
    "VM_Serial*::doit", "VM_Parallel*::doit", "VM_CollectForMetadataAllocation::doit", "G1CollectedHeap::do_collection_pause*",
    "G1*Task::work", "G1ConcurrentMarkThread::concurrent_*", "G1CMTask::do_marking_step", "G1ParScanThreadState::*",
    "PSScavenge::invoke*", "ScavengeRootsTask::work", "DefNewGeneration::collect", "ZMark*Task::work", "ZRelocateTask::work",
    "Shenandoah*Mark*Task*::work", "Shenandoah*EvacuationTask::work", "ShenandoahUpdate*Task*::work",
    "GCLocker::stall_until_clear"]
  says: the JVM does garbage collection (GC)
  try: *see-gc
  kind: measure
- id: jvm-gc-wait
  frames: ["VMThread::execute", "VM_GC_Operation::doit_prologue", "Mutex::lock*"]
  with: ["MemAllocator::*", "*::mem_allocate*", "G1CollectedHeap::attempt_allocation_*"]
  when: waiting
  says: an allocation waits for the JVM's garbage collection (GC), or for the lock on its heap
- id: jvm-safepoint
  frames: ["SafepointSynchronize::block", "SafepointSynchronize::begin", "SafepointSynchronize::synchronize_threads"]
  says: the JVM stops all Java threads at a safepoint, as it does for garbage collection (GC) or a thread dump
  try: Log the reason for each stop with `jcmd PID VM.log what=safepoint`, which writes to the JVM's standard output.
  kind: measure
- id: jvm-monitor
  frames: ["ObjectMonitor::enter", "ObjectMonitor::EnterI", "ObjectMonitor::ReenterI", "ObjectMonitor::TrySpin",
    "ObjectMonitor::enter_internal", "ObjectMonitor::reenter_internal", "ObjectMonitor::enter_with_contention_mark",
    "ObjectMonitor::try_spin"]
  says: Java threads contend for the lock (monitor) of a synchronized block or method
  try: See which thread holds the lock, and where, with `jcmd PID Thread.print`.
  kind: measure
- id: jvm-jit
  frames: ["CompileBroker::invoke_compiler_on_method", "C2Compiler::compile_method", "Compiler::compile_method"]
  says: the JVM's just-in-time (JIT) compiler turns methods into machine code
- id: jvm-stack-trace
  frames: [JVM_FillInStackTrace, "java_lang_Throwable::fill_in_stack_trace", JVM_InitStackTraceElementArray]
  says: the JVM records the stack trace of an exception (Throwable)
- id: jvm-class-loading
  frames: ["SystemDictionary::load_instance_class", "KlassFactory::create_from_stream", JVM_DefineClassWithSource]
  says: the JVM loads and parses classes

# Go. A goroutine that waits has no thread, and an idle thread may still show the last one's frames.
- id: go-gc
  frames: [runtime.gcBgMarkWorker*, runtime.gcAssistAlloc*, runtime.gcDrain*, runtime.gcStart*, runtime.gcMarkDone*,
    runtime.gcMarkTermination*, runtime.bgsweep, runtime.sweepone, runtime.wbBufFlush*]
  when: running
  says: Go's runtime does garbage collection (GC)
  try: Allocate less, or raise GOGC (and GOMEMLIMIT, if the heap is near it) where there is memory to spare.
  trade: With higher limits the program uses more memory.
- id: go-stop-the-world
  frames: [runtime.stopTheWorld*, runtime.gcstopm]
  says: Go's runtime stops all goroutines (stop the world), as it does for garbage collection (GC) or ReadMemStats
- id: go-mutex
  frames: ["sync.(*Mutex).lockSlow", "sync.(*Mutex).unlockSlow", "internal/sync.(*Mutex).lockSlow",
    "internal/sync.(*Mutex).unlockSlow"]
  when: running
  says: goroutines contend for a lock (sync.Mutex)
- id: go-stack-growth
  frames: [runtime.copystack]
  with: [runtime.newstack]
  when: running
  says: Go's runtime copies a goroutine's stack to resize it

# V8 and Node.js.
- id: v8-gc
  frames: ["v8::internal::Heap::CollectGarbage", "v8::internal::Heap::PerformGarbageCollection",
    "v8::internal::IncrementalMarking::Step", "v8::internal::ConcurrentMarking::Run*",
    "v8::internal::ConcurrentMarking::JobTask*::Run", "v8::internal::ScavengerCollector::JobTask::Run",
    "v8::internal::Sweeper::*SweeperJob::Run", "v8::internal::PageEvacuationJob::Run", "v8::internal::PointersUpdatingJob::Run"]
  says: V8 does garbage collection (GC) of the JavaScript heap
  try: "Run with --trace-gc: many scavenges point to --max-semi-space-size, and mark-compacts that free little to --max-old-space-size."
  kind: measure
- id: node-sync-child
  frames: ["node::SyncProcessRunner::Spawn", "node::SyncProcessRunner::Run"]
  says: Node.js blocks its event loop until a child process ends (execSync or spawnSync)
  try: In a server, use the asynchronous exec or spawn.

# CPython and Ruby. A stripped interpreter shows only the exported names.
- id: python-gil
  frames: [take_gil, drop_gil, PyEval_RestoreThread, PyEval_SaveThread, PyEval_AcquireThread, PyGILState_Ensure,
    _PyEval_AcquireLock]
  when: waiting
  says: threads take turns at Python's interpreter lock (GIL), which lets only one of them run Python code
  try: Move the threads that compute in Python into processes of their own.
  trade: Processes take more memory and share no objects.
- id: python-gc
  frames: [gc_collect_main, gc_collect_with_callback, gc_collect_generations, collect_with_callback, collect_generations,
    gc_collect_region, _PyGC_Collect*, PyGC_Collect, _Py_RunGC]
  says: Python's garbage collection (GC) searches its objects for reference cycles
  try: Call gc.freeze() once long-lived data is loaded, or raise the first value of gc.set_threshold().
  trade: Objects in cycles are freed later, and frozen ones never.
- id: ruby-gvl
  frames: [gvl_acquire_common, thread_sched_wait_running_turn]
  when: waiting
  says: threads take turns at Ruby's interpreter lock (GVL), which lets only one of them run Ruby code

# Redis and Valkey run commands one at a time. A script comes before the commands that it calls.
- id: redis-fork
  frames: [redisFork, serverFork]
  says: Redis forks a child to save or rewrite its data, and serves nobody while its page tables are copied
- id: redis-script
  frames: [evalGenericCommand, evalCommand, evalShaCommand, fcallCommandGeneric, luaCallFunction]
  says: Redis runs a Lua script, and no other command until the script ends
  try: Find the script with `SLOWLOG GET`.
  kind: measure
- id: redis-keys
  frames: [keysCommand]
  says: Redis runs KEYS, which scans the keyspace while all other commands wait
  try: Use SCAN in the client that sends KEYS; `SLOWLOG GET` names it.
  trade: SCAN takes several calls and may return a key twice.
- id: redis-collection
  frames: [genericHgetallCommand, sinterGenericCommand, sunionDiffGenericCommand, zunionInterDiffGenericCommand,
    sortCommandGeneric, lremCommand]
  says: Redis walks whole collections for one command, such as HGETALL, SMEMBERS or SORT, while others wait
  try: Find the command and its key with `SLOWLOG GET`.
  kind: measure
- id: redis-expiry
  frames: [activeExpireCycle]
  says: Redis looks for expired keys and deletes them, between commands
- id: redis-eviction
  frames: [performEvictions, freeMemoryIfNeeded]
  with: [evictionPoolPopulate, dbSyncDelete, dbAsyncDelete, dbGenericDelete]
  says: Redis has reached maxmemory and evicts keys to make room
- id: redis-snapshot
  frames: [rdbSaveRio, rewriteAppendOnlyFile, rewriteAppendOnlyFileRio]
  says: Redis writes out its whole data set, for a snapshot (RDB), a replica or an AOF rewrite

# PostgreSQL: waits, then whole jobs, then the steps of a query. A stripped server shows only the exported names.
- id: postgres-row-lock
  frames: [XactLockTableWait, MultiXactIdWait, Do_MultiXactIdWait, heap_acquire_tuplock, LockTuple]
  when: waiting
  says: PostgreSQL waits for a row lock or a key, until the transaction that holds it ends
  try: Find the holder with pg_blocking_pids(pid) in pg_stat_activity.
  kind: measure
- id: postgres-extension-lock
  frames: [LockRelationForExtension]
  when: waiting
  says: PostgreSQL waits for the lock that lets one backend at a time extend a table or an index
- id: postgres-lock
  frames: [ProcSleep, WaitOnLock]
  when: waiting
  says: PostgreSQL waits for a lock that another session holds, such as a table lock or an advisory lock
  try: Find the holder with pg_blocking_pids(pid) in pg_stat_activity.
  kind: measure
- id: postgres-sync-replica
  frames: [SyncRepWaitForLSN]
  when: waiting
  says: a commit waits for a synchronous replica
  try: Compare write_lag, flush_lag and replay_lag in pg_stat_replication.
  kind: measure
- id: postgres-lwlock
  frames: [LWLockAcquire]
  with: [PGSemaphoreLock, sem_wait*, "*new_sem_wait*", do_futex_wait*, "*futex_wait"]
  says: PostgreSQL waits for a lightweight lock (LWLock) on a structure in shared memory
  try: See which lock it is in the wait_event column of pg_stat_activity.
  kind: measure
- id: postgres-connection
  frames: [InitPostgres, ClientAuthentication, BackendInitialize, ProcessStartupPacket, fork_process]
  says: PostgreSQL starts and sets up a new backend process, as it does for each connection or parallel worker
  try: If clients connect for each request, keep their connections open in a pool.
  trade: What a session sets stays for the next user of its connection.
- id: postgres-vacuum
  frames: [heap_vacuum_rel, lazy_scan_heap, parallel_vacuum_main]
  says: PostgreSQL vacuums a table and its indexes
- id: postgres-checkpoint
  frames: [CreateCheckPoint, CreateRestartPoint, CheckPointBuffers]
  says: PostgreSQL writes and syncs its dirty buffers for a checkpoint
- id: postgres-index-build
  frames: [index_build, _bt_parallel_build_main]
  says: PostgreSQL builds an index from all the rows of a table
- id: postgres-jit
  frames: [jit_compile_expr, llvm_compile_expr, llvm_compile_module, llvm_get_function]
  says: PostgreSQL compiles a query's expressions to machine code (JIT) before it runs them
  try: Compare the query's time after `SET jit = off` in one session.
  kind: measure
- id: postgres-planner
  frames: [standard_planner]
  says: PostgreSQL plans queries
- id: postgres-spill
  frames: [BufFileWrite, BufFileRead*, BufFileDumpBuffer, BufFileLoadBuffer, LogicalTapeWrite, LogicalTapeRead,
    ExecHashJoinSaveTuple]
  says: PostgreSQL spills rows to temporary files, as it does when a sort or a hash outgrows work_mem
  try: Raise work_mem for the session that runs this query.
  trade: Each sort and hash of that session may take that much memory.
- id: postgres-sort
  frames: [tuplesort_performsort, tuplesort_puttuple*, tuplesort_sort_memtuples]
  says: PostgreSQL sorts rows
- id: postgres-foreign-key-scan
  frames: [RI_FKey_cascade_*, RI_FKey_noaction_*, RI_FKey_restrict_*, RI_FKey_setnull_*, ri_restrict]
  with: [heap_getnextslot, ExecSeqScan, ExecSeqScanWith*]
  says: PostgreSQL reads a whole table (sequential scan) while it enforces a foreign key
  try: Check that the referencing columns of the foreign key have an index.
  kind: measure
- id: postgres-sequential-scan
  frames: [heap_getnextslot, heapgettup_pagemode, ExecSeqScan, ExecSeqScanWith*, SeqNext]
  within: postgres-scan
  says: PostgreSQL reads a table row by row, without an index (sequential scan)
  try: See with EXPLAIN which scans the query uses, and whether a valid index fits its conditions.
  kind: measure

# MySQL and MariaDB.
- id: mysql-row-lock
  frames: [lock_wait_suspend_thread, lock_wait]
  with: [row_mysql_handle_errors]
  when: waiting
  says: InnoDB waits for a lock on a row or a table that another transaction holds
  try: Find the holder in sys.innodb_lock_waits.
  kind: measure
- id: mysql-metadata-lock
  frames: ["MDL_context::acquire_lock"]
  with: ["MDL_wait::timed_wait"]
  when: waiting
  says: MySQL waits for a metadata lock, over which a schema change and open transactions block each other
  try: Look for a schema change or a long open transaction with `SHOW PROCESSLIST`.
  kind: measure
- id: mysql-semisync
  frames: ["ReplSemiSyncMaster::commitTrx", "Repl_semi_sync_master::commit_trx"]
  when: waiting
  says: a MySQL commit waits for a replica's acknowledgement (semi-synchronous replication)
- id: mysql-redo-full
  frames: [log_free_check_wait, log_checkpoint_margin]
  when: waiting
  says: InnoDB waits for dirty pages to be flushed, so that a checkpoint can free space in the redo log
- id: mysql-free-page
  frames: [buf_LRU_get_free_block]
  with: [buf_flush_single_page_from_LRU, buf_LRU_scan_and_free_block]
  says: InnoDB's buffer pool has no free page, so the thread has to evict one first
- id: mysql-temporary-table
  frames: [create_ondisk_from_heap, create_internal_tmp_table_from_heap]
  says: MySQL moves an internal temporary table to disk because it outgrew its memory
- id: mysql-table-scan
  frames: ["TableScanIterator::*Read", rr_sequential, "ha_innobase::rnd_next"]
  says: MySQL reads a table row by row, without an index (full table scan)
  try: See with EXPLAIN which table the query scans, and whether an index fits its conditions.
  kind: measure
- id: mysql-sort
  frames: ["Filesort_buffer::sort_buffer", merge_buffers, merge_many_buff]
  says: MySQL sorts rows (filesort)

# Embedded databases: SQLite, RocksDB and bbolt, which etcd uses.
- id: sqlite-busy
  frames: [sqliteDefaultBusyCallback, sqlite3InvokeBusyHandler, btreeInvokeBusyHandler]
  when: waiting
  says: SQLite sleeps and retries because another connection holds the database's lock (busy timeout)
- id: sqlite-checkpoint
  frames: [sqlite3WalCheckpoint, sqlite3_wal_checkpoint*, sqlite3WalDefaultHook]
  says: SQLite copies its write-ahead log (WAL) into the database in a checkpoint
- id: sqlite-sort
  frames: [sqlite3VdbeSorterWrite, sqlite3VdbeSorterRewind, sqlite3VdbeSorterNext, vdbeSorterSort, vdbeSorterFlushPMA]
  says: SQLite sorts rows, for an ORDER BY or GROUP BY that no index serves or for a new index
- id: sqlite-scan
  frames: [sqlite3BtreeNext, btreeNext]
  says: SQLite scans a table or an index row by row
  try: See with EXPLAIN QUERY PLAN whether the query says SCAN where it could SEARCH an index.
  kind: measure
- id: rocksdb-write-stall
  frames: ["rocksdb::DBImpl::DelayWrite", "rocksdb::DBImpl::WriteBufferManagerStallWrites"]
  says: RocksDB stalls writes until its flushes and compactions catch up
  try: Search RocksDB's LOG file for "Stalling writes" and "Stopping writes", which name the limit.
  kind: measure
- id: rocksdb-compaction
  frames: ["rocksdb::DBImpl::BackgroundCompaction", "rocksdb::CompactionJob::Run",
    "rocksdb::CompactionJob::ProcessKeyValueCompaction"]
  says: RocksDB merges and rewrites its files in a compaction
- id: bbolt-freelist
  frames: ["*bbolt.(*freelist).arrayAllocate", "*bbolt.(*freelist).write", "*bbolt.(*freelist).mergeSpans",
    "*bbolt.(*freelist).arrayMergeSpans", "*bbolt/internal/freelist.(*array).*", "*bbolt/internal/freelist.(*shared).Write"]
  when: running
  says: bbolt searches, merges or writes out its list of free pages (freelist)
- id: etcd-maintenance
  frames: ["*backend.(*backend).defrag", "*backend.defragdb", "*mvcc.(*store).scheduleCompaction"]
  says: etcd compacts its history or defragments its database, which holds up writes

# overlayfs comes before the file systems below it.
- id: overlay-copy-up
  frames: [ovl_copy_up*, ovl_do_copy_up]
  says: overlayfs copies each file to its upper layer before the first change (copy-up), and syncs the copied data
  try: Put these files on a volume outside the overlay, or mount it with metacopy=on if only their owners or modes change.
  trade: With metacopy, do not use layers that you do not trust.
  kind: setting
- id: overlay-layers
  frames: [ovl_lookup, ovl_dir_read_merged]
  says: overlayfs searches its layers one after another to look up a name or list a directory

# FUSE: the requests that a program did not know it made.
- id: fuse-write-xattr
  frames: [fuse_getxattr]
  with: [cap_inode_need_killpriv, security_inode_need_killpriv, dentry_needs_remove_privs, "*file_remove_privs*"]
  says: before each write or other change, FUSE asks its server for the file's security.capability xattr
  try: Have the FUSE server negotiate FUSE_HANDLE_KILLPRIV_V2, or turn off its xattr support if nothing uses it.
  trade: The server must then clear set-user-ID bits and capabilities itself, or else files lose the use of xattrs and ACLs.
  kind: setting
- id: fuse-xattr
  frames: [fuse_getxattr, fuse_listxattr]
  says: FUSE asks its server for extended attributes (xattr)
- id: fuse-revalidate
  frames: [fuse_dentry_revalidate, fuse_do_getattr, fuse_lookup_name]
  says: FUSE asks its server to look up a name or get attributes (getattr) that are not cached or have expired
  try: If files change only through this mount, raise the server's entry_timeout, attr_timeout and negative_timeout.
  trade: Changes made elsewhere, permissions included, are seen that much later.
  kind: setting

# NFS.
- id: nfs-server-delay
  frames: [nfs4_delay*, nfs4_wait_clnt_recover, nfs4_client_recover_expired_lease]
  when: waiting
  says: NFS waits to retry, because the server told it to or because its opens and locks are being recovered
- id: nfs-stat-flush
  frames: [nfs_getattr]
  with: [filemap_write_and_wait*, filemap_fdatawrite*, nfs_writepages]
  says: a stat on NFS first writes the file's dirty pages to the server, to get its size and times right
- id: nfs-close-flush
  frames: [nfs_file_flush, nfs4_file_flush]
  says: closing a file on NFS waits until the server has stored its changes (close-to-open consistency)
- id: nfs-revalidate
  frames: ["*_nfs_revalidate_inode", nfs_revalidate_inode, nfs_lookup_revalidate_dentry, nfs3_proc_getattr, nfs4_proc_getattr,
    nfs3_proc_access, nfs4_proc_access]
  says: NFS asks the server whether its cached names, attributes or permissions still hold
  try: Look for noac, actimeo=0 or lookupcache=none among the options that `nfsstat -m` prints.
  kind: measure

# Paths that all file systems share, and that explain the work below them.
- id: fs-frozen
  frames: [percpu_rwsem_wait]
  with: [mnt_want_write*, "*sb_start_write"]
  when: waiting
  says: a change waits because the file system is frozen, as it is for a snapshot
- id: sync-everything
  frames: ["*sys_sync", "*sys_syncfs"]
  says: a sync writes out all the dirty files of a file system, whoever wrote them
  try: Sync only the files that matter and their directories, with fsync.
  trade: Other files are not made durable by that call.
- id: access-time
  frames: [touch_atime]
  with: ["*mark_inode_dirty", xfs_vn_update_time, btrfs_update_time]
  says: reading a file updates its access time (atime), which is a write to its inode
  try: Mount the file system with noatime.
  trade: Programs that go by access times, such as cleaners of caches, see stale ones.
  kind: setting
- id: direct-io-cached
  frames: ["*iomap_dio_rw", generic_file_direct_write]
  with: [invalidate_inode_pages2_range, "*writepages", filemap_fdatawait_range, "*_filemap_fdatawait_range"]
  says: direct I/O (O_DIRECT) writes back or drops what the page cache holds of the same range

# XFS.
- id: xfs-unaligned-write
  frames: [xfs_file_dio_write_unaligned]
  with: ["*inode_dio_wait", xfs_ilock*]
  when: waiting
  says: a direct write that is not aligned to XFS's blocks waits for the file's lock or its other direct I/O
  try: Align the offset and length of each direct write to the file system's block size.
- id: xfs-append
  frames: [xfs_file_write_checks, xfs_file_aio_write_checks, xfs_file_write_zero_eof]
  with: ["*inode_dio_wait", xfs_zero_range, iomap_zero_range]
  says: XFS serializes writes that extend a file (appends), to drain its direct I/O and zero any gap
  try: Have the program extend the file ahead of its writes, with fallocate and without FALLOC_FL_KEEP_SIZE.
  trade: The file's size no longer tells how much of it was written.
- id: xfs-log-space
  frames: [xlog_grant_head_wait]
  when: waiting
  says: XFS's log is full, so a change waits until older metadata is written back
- id: xfs-allocation-group
  frames: [xfs_read_agi, xfs_read_agf]
  with: [xfs_buf_lock]
  when: waiting
  says: XFS waits for the lock of an allocation group, in which one thread at a time takes or frees space or inodes
- id: xfs-busy-extent
  frames: [xfs_extent_busy_flush]
  when: waiting
  says: XFS waits to reuse freed blocks until their release is logged and any discard has ended
- id: xfs-reflink
  frames: [xfs_reflink_allocate_cow, xfs_reflink_end_cow*, xfs_reflink_unshare]
  says: a write to a reflinked file makes XFS look for shared blocks and replace them (copy-on-write)

# ext4.
- id: ext4-replace-flush
  frames: [ext4_rename, ext4_rename2, ext4_release_file]
  with: [ext4_alloc_da_blocks, ext4_writepages, filemap_flush]
  says: ext4 starts writing a file out at once when it replaces another by rename or truncation (auto_da_alloc)
- id: ext4-journal-full
  frames: ["*jbd2_log_wait_for_space"]
  says: ext4's journal is full, so a change waits for a checkpoint to write older metadata back
- id: ext4-journal-locked
  frames: [wait_transaction_locked, wait_transaction_switching]
  when: waiting
  says: a change to ext4 cannot start until the journal has closed its running transaction for a commit
- id: ext4-block-search
  frames: [ext4_mb_regular_allocator]
  says: ext4's block allocator (mballoc) searches block groups and their bitmaps for free space

# btrfs.
- id: btrfs-qgroups
  frames: [btrfs_qgroup_account_extent*, btrfs_qgroup_trace_extent_post, btrfs_qgroup_rescan_worker]
  says: btrfs works out who shares each extent, to account for it in quota groups (qgroups)
- id: btrfs-full-commit
  frames: [btrfs_commit_transaction]
  with: [btrfs_sync_file]
  says: an fsync on btrfs falls back from its log to a commit of the whole file system's transaction
- id: btrfs-space
  frames: [wait_reserve_ticket, handle_reserve_ticket, "*reserve_bytes"]
  when: waiting
  says: btrfs waits to reserve space until it has flushed writes or committed to free some
  try: See how much is unallocated, and how full the metadata is, with `btrfs filesystem usage`.
  kind: measure
- id: btrfs-upkeep
  frames: [btrfs_drop_snapshot, btrfs_relocate_block_group, btrfs_defrag_file]
  says: btrfs removes a deleted snapshot, or moves data for a balance or a defragmentation
- id: btrfs-compression
  frames: [compress_file_range, btrfs_compress_pages, btrfs_compress_folios, btrfs_compress_bio]
  says: btrfs compresses data before it writes it

# What is left of files: their locks, and requests that were meant to be asynchronous.
- id: file-lock
  frames: [locks_lock_inode_wait, flock_lock_inode_wait, do_lock_file_wait, fcntl_setlk, "*sys_flock"]
  when: waiting
  says: the thread waits for a file lock (flock or fcntl)
  try: Find the holder with `lslocks`.
  kind: measure
- id: inode-write-lock
  frames: [ext4_buffered_write_iter, ext4_dio_write_iter, ext4_file_write_iter, xfs_file_buffered_write,
    xfs_file_buffered_aio_write, btrfs_inode_lock, shmem_file_write_iter]
  with: [rwsem_down_write_slowpath]
  says: a write contends for a lock on the file's inode, which lets one writer in at a time
- id: aio-blocks
  frames: [io_submit_one, aio_read, aio_write]
  with: [filemap_get_pages, generic_file_buffered_read, blk_io_schedule]
  when: waiting
  says: io_submit waits for the disk instead of returning at once, so asynchronous I/O (AIO) runs one at a time
  try: Check that the file is opened with O_DIRECT, and that writes do not extend it.
  kind: measure

# Watchers that make a call wait.
- id: fanotify-permission
  frames: [fanotify_get_response, fanotify_handle_event]
  when: waiting
  says: access to a file waits for a fanotify listener, such as a virus scanner
- id: audit
  frames: [audit_log_exit, audit_log_start, audit_filter_syscall, "*audit_filter_op"]
  says: the kernel checks system calls against its audit rules, or queues a record for the audit log
  try: List the rules with `auditctl -l`, and see the backlog with `auditctl -s`.
  kind: measure
- id: kernel-console
  frames: [console_unlock, console_flush_all]
  with: [vprintk_emit]
  when: running
  says: the kernel prints a message to its console (printk), and the thread goes on only when that is done
  try: See what it prints with `dmesg`.
  kind: measure

# RCU and other waits for every CPU.
- id: cgroup-move
  frames: [cgroup_procs_write_start, cgroup_attach_lock]
  with: [percpu_down_write]
  when: waiting
  says: moving a process to a cgroup takes a machine-wide lock, which can wait for an RCU grace period
  try: Start the process in its cgroup, with clone3 and CLONE_INTO_CGROUP.
- id: rcu-grace-period
  frames: [synchronize_rcu, synchronize_rcu_normal, synchronize_rcu_expedited, synchronize_srcu*, "*_synchronize_srcu",
    "*wait_rcu_gp", rcu_barrier]
  when: waiting
  says: the kernel waits for an RCU grace period, until all readers of the old data have finished

# Processes.
- id: fork-address-space
  frames: [dup_mmap, dup_mm, copy_page_range]
  says: fork copies the parent's mappings and page tables, which takes longer the more memory it has
  try: If the child only runs another program, start it with posix_spawn or vfork.
- id: dynamic-linking
  frames: [_dl_relocate_object, _dl_map_object_deps, _dl_lookup_symbol_x]
  says: the dynamic linker loads shared libraries and resolves their symbols

# Address spaces.
- id: mmap-lock
  frames: [lock_mm_and_find_vma, do_user_addr_fault, vm_mmap_pgoff, "*vm_munmap", do_mprotect_pkey, do_madvise]
  with: [rwsem_down_read_slowpath, rwsem_down_write_slowpath]
  says: a page fault or a change of mappings contends for a lock, such as the address space's mmap_lock
- id: copy-on-write
  frames: [do_wp_page, wp_page_copy]
  with: [wp_page_copy, copy_page, copy_mc_*, ptep_clear_flush, vma_alloc_folio*]
  says: the first write to a shared page, as after a fork, faults and copies the page (copy-on-write)
- id: tlb-shootdown
  frames: [flush_tlb_mm_range, native_flush_tlb_multi, native_flush_tlb_others, arch_tlbbatch_flush]
  with: [smp_call_function_many*, on_each_cpu_cond_mask]
  when: running
  says: a change of mappings interrupts the other CPUs that use them, and waits for them (TLB shootdown)
- id: huge-page-zeroing
  frames: [do_huge_pmd_anonymous_page]
  with: [clear_huge_page, folio_zero_user, clear_page*]
  when: running
  says: a page fault zeroes a whole transparent huge page (THP), however little of it is used

# Connections.
- id: port-search
  frames: ["*inet_hash_connect"]
  with: ["*inet_check_established", "*inet6_check_established"]
  when: running
  says: connect searches for a free local port among those that are in use or in TIME_WAIT
  try: Keep connections open and reuse them.
- id: name-lookup
  frames: [getaddrinfo, gethostbyname*_r, getnameinfo, "*res_context_send"]
  when: waiting
  says: the thread waits for the resolver to look up a host, in DNS or the hosts file

# Work that any program may do. What calls it comes first: logging before patterns, TLS before its hashes.
- id: logging
  frames: ["*logback.classic.Logger.callAppenders*", "*log4j.core.config.LoggerConfig.callAppenders*", "py::Logger._log:*",
    "log.(*Logger).output", "log.(*Logger).Output", "log/slog.(*Logger).log", "go.uber.org/zap/zapcore.(*CheckedEntry).Write",
    "github.com/sirupsen/logrus.(*Entry).log", "*_vsyslog_internal", "*_vsyslog_chk", send_message_to_server_log,
    write_pipe_chunks, serverLogRaw]
  says: the program formats and writes log messages (logging)
- id: password-hashing
  frames: [PKCS5_PBKDF2_HMAC, EVP_PBE_scrypt, crypt_r, crypt_rn, argon2_ctx, scram_SaltedPassword, "*x/crypto/bcrypt.bcrypt",
    "*x/crypto/argon2.deriveKey", "*pbkdf2.Key*", "*BCrypt.crypt_raw*"]
  when: running
  says: a password is hashed with a function that is slow by design, such as PBKDF2, bcrypt or scrypt
- id: tls-certificates
  frames: [X509_STORE_load_file*, X509_STORE_load_locations*, X509_load_cert_crl_file*, SSL_CTX_load_verify_*,
    SSL_CTX_set_default_verify_paths, crypto/x509.loadSystemRoots]
  says: the program reads and parses its trusted certificates to set up a TLS context
  try: Make one TLS context or client, and use it for all connections.
- id: tls-handshake
  frames: [SSL_do_handshake, SSL_connect, SSL_accept, ossl_statem_connect, ossl_statem_accept, gnutls_handshake,
    "*sun.security.ssl.SSLHandshake.consume*"]
  says: a new connection goes through a TLS handshake
  try: Keep connections open and reuse them.
- id: go-tls-handshake
  frames: ["crypto/tls.(*Conn).clientHandshake", "crypto/tls.(*Conn).serverHandshake"]
  when: running
  says: a new connection goes through a TLS handshake
  try: Keep connections open and reuse them.
- id: regular-expression
  frames: [pcre2_match_*, pcre2_jit_match_*, pcre2_compile_*, pcre_exec, regexec, re_search_internal, Perl_regexec_flags,
    pg_regexec, onig_search*, sre_search, sre_ucs*_match, _sre_SRE_Pattern_*, "re2::RE2::Match", "regexp.(*Regexp).doExecute",
    regexp.compile, "*java.util.regex.Matcher.*", "*java.util.regex.Pattern$*.match*", Builtins_RegExpPrototypeExec*,
    Builtins_RegExpPrototypeTest*, Builtins_RegExpReplace, "v8::internal::RegExp::Exec", "RegExp:*"]
  when: running
  says: the program compiles or matches regular expressions (regex)
- id: compression
  frames: [deflate, ZSTD_compress*, LZ4_compress*, LZ4F_compress*, BZ2_bzCompress, BrotliEncoderCompress*, "snappy::Compress",
    pglz_compress, "compress/flate.(*compressor).*", Java_java_util_zip_Deflater_deflate*]
  when: running
  says: the CPU works on the compression of data
  try: Use a lower level of compression, or a faster method that all readers know.
  trade: The output is larger.
- id: decompression
  frames: [inflate, ZSTD_decompress*, LZ4_decompress*, LZ4F_decompress*, BZ2_bzDecompress, BrotliDecoderDecompress*,
    "snappy::RawUncompress", pglz_decompress, "compress/flate.(*decompressor).*", Java_java_util_zip_Inflater_inflate*]
  when: running
  says: the CPU works on the decompression of data
- id: hashing
  frames: [SHA1_Update, SHA256_Update, SHA512_Update, MD5_Update, EVP_DigestUpdate, sha1_block_data_order*,
    sha256_block_data_order*, sha512_block_data_order*, SHA1DCUpdate, blk_SHA1_Update, blk_SHA256_Update, crypto/md5.block,
    crypto/sha1.block*, crypto/*sha256.block*, crypto/*sha512.block*]
  when: running
  says: the CPU is hashing data with a cryptographic hash, such as SHA or MD5
- id: json
  frames: [Builtins_JsonParse, Builtins_JsonStringify, "v8::internal::JsonStringify", encoding/json.Unmarshal,
    encoding/json.Marshal, scan_once_unicode, encoder_listencode_obj]
  when: running
  says: the program parses or writes JSON
- id: lua-gc
  frames: [luaC_step, luaC_fullgc, lj_gc_step*, lj_gc_fullgc]
  says: Lua does garbage collection (GC)
- id: python-import
  frames: [PyImport_ImportModuleLevelObject]
  says: Python imports modules, which finds them, loads them and runs their top-level code
  try: See which imports take the time with `python -X importtime`.
  kind: measure

# Much of the above can run inside a scan, and says more. Index scans come first so that the last entry leaves them out.
- id: postgres-index-scan
  frames: [index_getnext_slot, index_getnext_tid, index_fetch_heap, index_getbitmap]
  says: PostgreSQL looks rows up through an index
- id: postgres-scan
  frames: [ExecScan]
  when: running
  says: PostgreSQL scans rows, and evaluates the query's conditions and expressions for each
  try: See with EXPLAIN which scans the query uses, and whether a valid index fits its conditions.
  kind: measure
