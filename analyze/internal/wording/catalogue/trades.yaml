# What changing a setting gives up, by the name of its family in package settings.
readahead: More readahead wastes reads and cache on random access; less slows reading in order.
the CPU quota: The CPU's other users get less of it.
the priority: The CPU's other users get less of it.
the I/O limit: The disk's other users get less of it.
the I/O priority: The disk's other users get less of it.
the memory limit: The machine's other programs have less memory.
the dirty limits: With more dirty data, more is lost in a power cut, and a sync takes longer.
any other: It holds for everything else that it covers, too.
