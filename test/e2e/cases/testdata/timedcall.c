// A client and a server that time their own steps, whose lengths are in microseconds.
// Usage: timedcall serve FOLDER COMPUTE NAP, or timedcall ask FOLDER REQUESTS THINK. The client prints the seconds of both.
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

struct reply { double slept, sent; };

static double now(void) {
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

// It does a fixed amount of work for each microsecond, in the CPU time that it is given.
static double spin(long microseconds) {
	double start = now();
	for (volatile long i = 0; i < microseconds * 500; i++) {}
	return now() - start;
}

static double nap(long microseconds) {
	double start = now();
	if (microseconds) nanosleep(&(struct timespec){0, microseconds * 1000}, 0);
	return now() - start;
}

int main(int argc, char **argv) {
	if (argc != 5) errx(2, "wrong number of arguments");
	// A pair of FIFOs has no spurious wake-ups, which a Unix socket gives its reader each time that the peer reads.
	if (chdir(argv[2])) err(1, "chdir");
	int requests = open("requests", O_RDWR), replies = open("replies", O_RDWR);
	if (requests < 0 || replies < 0) err(1, "open");
	struct reply sum = {};
	char request = 0;
	prctl(PR_SET_TIMERSLACK, 1);
	if (!strcmp(argv[1], "serve")) {
		while (read(requests, &request, 1) == 1) {
			spin(atol(argv[3]));
			sum.slept += nap(atol(argv[4]));
			sum.sent = now();
			if (write(replies, &sum, sizeof sum) != sizeof sum) err(1, "reply");
		}
		return 1;
	}
	double start = now(), thought = 0, served = 0;
	for (long n = atol(argv[3]); n; n--) {
		thought += spin(atol(argv[4]));
		if (write(requests, &request, 1) != 1) err(1, "ask");
		double asked = now();
		if (read(replies, &sum, sizeof sum) != sizeof sum) err(1, "read");
		if (sum.sent > asked) served += sum.sent - asked;
	}
	printf("{\"wall\": %f, \"thought\": %f, \"served\": %f, \"slept\": %f}\n", now() - start, thought, served, sum.slept);
}
