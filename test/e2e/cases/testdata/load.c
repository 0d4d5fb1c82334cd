// Workloads that no common program gives. Usage: load MODE ARGUMENT...
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, PIECE = 256 << 10 };

#define MUST(call) ({ long result = (long)(call); if (result < 0) err(1, #call); result; })

static char **args;
static __thread char buffer[PIECE] __attribute__((aligned(PAGE)));
static volatile char sink;

static long number(int n) { return atol(args[n]); }
static int is(int n, const char *word) { return strcmp(args[n], word) == 0; }

// scan FILE PASSES read|map|remap|random|sparse
static void scan(void) {
	int file = MUST(open(args[0], O_RDONLY));
	long size = MUST(lseek(file, 0, SEEK_END));
	char *view = (char *)MUST(mmap(0, size, PROT_READ, MAP_SHARED, file, 0));
	long step = is(2, "sparse") ? 4 << 20 : PAGE;
	if (is(2, "random")) MUST(madvise(view, size, MADV_RANDOM));
	for (long pass = number(1); pass > 0; pass--) {
		if (is(2, "remap")) MUST(mmap(view, size, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0));
		if (is(2, "read"))
			for (long at = 0; at < size; at += PIECE) MUST(pread(file, buffer, PIECE, at));
		else
			for (long at = 0; at < size; at += step) sink = view[at];
	}
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long jobs;

static void *work(void *file) {
	while (__atomic_fetch_sub(&jobs, 1, __ATOMIC_RELAXED) > 0) {
		MUST(pread((long)file, buffer, PAGE, 0));
		if (is(3, "locked")) pthread_mutex_lock(&mutex);
		usleep(2000);
		if (is(3, "locked")) pthread_mutex_unlock(&mutex);
	}
	return 0;
}

static void *read_pages(void *file) {
	for (long job; (job = __atomic_fetch_sub(&jobs, 1, __ATOMIC_RELAXED)) > 0;)
		MUST(pread((long)file, buffer, PAGE, job * 2 * PAGE));
	return 0;
}

static void share_jobs(void *(*worker)(void *), int flags) {
	pthread_t threads[number(1)];
	long file = MUST(open(args[0], O_RDONLY | flags));
	jobs = number(2);
	for (int i = 0; i < number(1); i++) pthread_create(&threads[i], 0, worker, (void *)file);
	for (int i = 0; i < number(1); i++) pthread_join(threads[i], 0);
}

// pool FILE THREADS JOBS locked|free: each job reads a page, and then waits 2 ms.
static void pool(void) { share_jobs(work, 0); }

// fetch FILE THREADS JOBS: each job reads a page from the disk.
static void fetch(void) { share_jobs(read_pages, O_DIRECT); }

// touch KIB PASSES: writes to each page of fresh memory.
static void touch(void) {
	long size = number(0) << 10;
	volatile char *memory = (char *)MUST(mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (long pass = number(1); pass > 0; pass--)
		for (long at = 0; at < size; at += PAGE) memory[at] = pass;
}

static void *wait_for_mutex(void *unused) {
	pthread_mutex_lock(&mutex);
	return unused;
}

// parked FILE: reads it beside threads that never get work.
static void parked(void) {
	pthread_t thread;
	pthread_mutex_lock(&mutex);
	for (int i = 0; i < 40; i++) pthread_create(&thread, 0, wait_for_mutex, 0);
	for (int file = MUST(open(args[0], O_RDONLY)); MUST(read(file, buffer, 8 * PAGE));) {}
}

static int spawn(char **command) {
	int child = MUST(fork());
	if (child == 0) MUST(execvp(command[0], command));
	return child;
}

// poll COMMAND...: looks every millisecond whether it has ended.
static void poll_child(void) {
	int status;
	for (int child = spawn(args); MUST(waitpid(child, &status, WNOHANG)) == 0;) usleep(1000);
	exit(status != 0);
}

// stop MICROSECONDS COMMAND...: stops it for so long after each 10 ms.
static void stop_child(void) {
	int status;
	for (int child = spawn(args + 1); MUST(waitpid(child, &status, WNOHANG)) == 0; usleep(10000)) {
		if (number(0) == 0) continue;
		kill(child, SIGSTOP);
		usleep(number(0));
		kill(child, SIGCONT);
	}
	exit(status != 0);
}

// lock FILE TURNS HOLD PAUSE: takes the file's lock, and reads a piece. Times are in microseconds.
static void lock(void) {
	int file = MUST(open(args[0], O_RDONLY));
	for (long turn = number(1); turn > 0; turn--) {
		MUST(flock(file, LOCK_EX));
		MUST(pread(file, buffer, PIECE, 0));
		if (number(2)) usleep(number(2));
		MUST(flock(file, LOCK_UN));
		if (number(3)) usleep(number(3));
	}
}

static struct sockaddr *address(void) {
	static struct sockaddr_un address = {AF_UNIX};
	strncpy(address.sun_path, args[0], sizeof address.sun_path - 1);
	return (struct sockaddr *)&address;
}

// serve SOCKET MICROSECONDS: answers each byte with a piece, after so long.
static void serve(void) {
	int listener = MUST(socket(AF_UNIX, SOCK_STREAM, 0));
	MUST(bind(listener, address(), sizeof(struct sockaddr_un)));
	MUST(listen(listener, 1));
	for (;;)
		for (int client = MUST(accept(listener, 0, 0)); read(client, buffer, 1) > 0;) {
			usleep(number(1));
			MUST(write(client, buffer, 8 * PAGE));
		}
}

// ask SOCKET TURNS
static void ask(void) {
	int server = MUST(socket(AF_UNIX, SOCK_STREAM, 0));
	MUST(connect(server, address(), sizeof(struct sockaddr_un)));
	for (long turn = number(1); turn > 0; turn--) {
		MUST(write(server, buffer, 1));
		for (long left = 8 * PAGE; left > 0;) left -= MUST(read(server, buffer, left));
	}
}

int main(int argc, char **argv) {
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{"scan", scan}, {"pool", pool}, {"fetch", fetch}, {"touch", touch}, {"parked", parked}, {"poll", poll_child},
		{"stop", stop_child}, {"lock", lock}, {"serve", serve}, {"ask", ask},
	};
	args = argv + 2;
	for (size_t i = 0; argc > 2 && i < sizeof modes / sizeof *modes; i++)
		if (strcmp(argv[1], modes[i].name) == 0) return modes[i].run(), 0;
	errx(2, "unknown mode");
}
