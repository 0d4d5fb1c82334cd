// Workloads for the stress tests. Go's runtime would be slower than what is tested at this many threads.
//
//   stress crowd THREADS PATH   all threads are alive at once, and each reads 4 blocks of 4 KiB
//   stress pool THREADS         all sleep, until one reads a block and another computes for 0.3 s
//   stress dive DEPTH           computes and sleeps at the bottom of a deep stack
//   stress spin DEPTH           computes there for 4 s of CPU time
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <sys/wait.h>
#include <unistd.h>

static _Alignas(4096) char block[4096];
static int file, gate[2];

static void *member(void *unused)
{
	char none;

	if (read(gate[0], &none, 1) != 0)
		err(1, "gate");
	for (int i = 0; i < 4; i++) {
		if (pread(file, block, sizeof(block), 0) != sizeof(block))
			err(1, "read");
		usleep(1000);
	}
	return unused;
}

static void crowd(int count, const char *path)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t small;

	if ((file = open(path, O_RDONLY | O_DIRECT)) < 0)
		file = open(path, O_RDONLY);
	if (file < 0 || !threads || pipe(gate))
		err(1, "%s", path);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	for (int i = 0; i < count; i++)
		if ((errno = pthread_create(&threads[i], &small, member, NULL)))
			err(1, "thread %d", i);
	close(gate[1]);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static double cpu_seconds(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec + used.tv_nsec / 1e9;
}

static void *sleeper(void *number)
{
	if (number == (void *)100) {
		usleep(500000);
		if (read(file, block, sizeof(block)) != sizeof(block))
			err(1, "read");
	} else if (number == (void *)200) {
		usleep(800000);
		while (cpu_seconds() < 0.3)
			;
		close(gate[1]);
	}
	pause();
	return NULL;
}

static void pool(long count)
{
	pthread_t thread;

	if ((file = open("/dev/zero", O_RDONLY)) < 0 || pipe(gate))
		err(1, "pool");
	for (long i = 0; i < count; i++)
		if ((errno = pthread_create(&thread, NULL, sleeper, (void *)i)))
			err(1, "thread %ld", i);
	if (read(gate[0], block, 1) != 0)
		err(1, "gate");
	usleep(300000);
}

static void dive(int depth)
{
	if (depth > 0) {
		dive(depth - 1);
		return;
	}
	for (int i = 0; i < 20; i++) {
		for (volatile int spin = 0; spin < 2000000; spin++)
			;
		usleep(15000);
	}
}

static void spin(int depth)
{
	if (depth > 0) {
		spin(depth - 1);
		return;
	}
	while (clock() < 4 * CLOCKS_PER_SEC)
		for (volatile int turn = 0; turn < 2000000; turn++)
			;
}

static void vforks(int count)
{
	while (count--) {
		if (!vfork())
			_exit(0);
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "crowd"))
		crowd(atoi(argv[2]), argv[3]);
	else if (argc == 3 && !strcmp(argv[1], "pool"))
		pool(atoi(argv[2]));
	else if (argc == 3 && !strcmp(argv[1], "dive"))
		dive(atoi(argv[2]));
	else if (argc == 3 && !strcmp(argv[1], "spin"))
		spin(atoi(argv[2]));
	else if (argc == 3 && !strcmp(argv[1], "vforks"))
		vforks(atoi(argv[2]));
	else
		errx(2, "bad usage");
}
