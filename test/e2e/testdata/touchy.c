// Workloads that notice when someone else has their files open. Each exits with 0 if nobody did.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <time.h>
#include <unistd.h>

static char block[1 << 16] __attribute__((aligned(4096)));

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static void write_for(int file, double seconds)
{
	for (double end = now() + seconds; now() < end;)
		if (pwrite(file, block, sizeof(block), 0) < 0 || fdatasync(file))
			exit(2);
}

// It takes a lease on a file that it has been seen to use. Breaking that kills it.
static int lease(const char *path)
{
	int file = open(path, O_RDWR | O_CREAT, 0600);

	write_for(file, 0.3);
	if (fcntl(file, F_SETLEASE, F_WRLCK))
		return 3;
	write_for(file, 1);
	return fcntl(file, F_GETLEASE) != F_WRLCK;
}

// It reads a file and unmounts its file system, again and again.
static int unmount(const char *device, const char *point, const char *path)
{
	for (double end = now() + 1.5; now() < end;) {
		int file = open(path, O_RDONLY | O_DIRECT);

		for (int i = 0; i < 100; i++)
			if (pread(file, block, 4096, i * 8192) < 0)
				return 2;
		close(file);
		if (umount(point) || mount(device, point, "ext4", 0, NULL))
			return 1;
	}
	return 0;
}

__attribute__((noinline)) void hot_function(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

// It holds a file open and computes, with no need for the file system that it came from.
static int spin(const char *seconds, const char *path)
{
	mlockall(MCL_CURRENT);
	if (open(path, O_RDONLY) < 0 || write(1, "\n", 1) < 0)
		return 2;
	for (double end = now() + atof(seconds); now() < end; usleep(8000))
		hot_function();
	return 0;
}

int main(int count, char **args)
{
	if (!strcmp(args[1], "lease"))
		return lease(args[2]);
	if (!strcmp(args[1], "unmount"))
		return unmount(args[2], args[3], args[4]);
	return spin(args[2], args[3]);
}
