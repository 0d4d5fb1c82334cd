// Repeats a round of steps, and prints the seconds that each kind of step took by its own clock.
// Usage: selftimed FILE SECONDS COMPUTE NAPS NAP FETCHES DOZE, with the length of each step in microseconds.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static char page[4096] __attribute__((aligned(4096)));
static int file;

static double now(void) {
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

// The C library has no frame pointers, so a stack skips its caller. These are there to be skipped.
static void pause_for(long microseconds) {
	clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, microseconds * 1000}, 0);
}

// A call of its own tells this wait from the naps even where only its kernel stack was taken.
static void poll_for(long microseconds) {
	ppoll(0, 0, &(struct timespec){0, microseconds * 1000}, 0);
}

static void read_page(void) {
	if (pread(file, page, sizeof page, 0) != sizeof page) err(1, "read");
}

static void compute(long microseconds) {
	for (double end = now() + microseconds / 1e6; now() < end;)
		for (volatile int i = 0; i < 500; i++) {}
}

static void nap(long microseconds) { pause_for(microseconds); }
static void doze(long microseconds) { poll_for(microseconds); }
static void fetch(long unused) { read_page(); }

int main(int argc, char **argv) {
	if (argc != 8) errx(2, "wrong number of arguments");
	struct { const char *name; void (*run)(long); long count, length; double seconds; } steps[] = {
		{"compute", compute, 1, atol(argv[3])},
		{"doze", doze, atol(argv[7]) > 0, atol(argv[7])},
		{"nap", nap, atol(argv[4]), atol(argv[5])},
		{"fetch", fetch, atol(argv[6])},
	};
	if ((file = open(argv[1], O_RDONLY | O_DIRECT)) < 0) err(1, "open");
	prctl(PR_SET_TIMERSLACK, 1);
	double last = now(), end = last + atof(argv[2]);
	long waits = 0;
	while (last < end)
		for (int i = 0; i < 4; i++) {
			for (long n = 0; n < steps[i].count; n++, waits += i > 0) steps[i].run(steps[i].length);
			double time = now();
			steps[i].seconds += time - last;
			last = time;
		}
	printf("{\"waits\": %ld, \"steps\": {", waits);
	for (int i = 0; i < 4; i++) printf("\"%s\": %f%s", steps[i].name, steps[i].seconds, i < 3 ? ", " : "}}\n");
}
