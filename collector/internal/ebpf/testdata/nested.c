// Runs and sleeps alike under five kinds of frame.
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#define KEEP __attribute__((noipa))

KEEP void spin(void) { for (volatile int i = 0; i < 200000; i++) {} }

KEEP void work(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
		spin();
	nanosleep(&(struct timespec){0, 40000000}, 0);
}

KEEP void fill(char *bytes, int count) { memset(bytes, 1, count); }
KEEP void plain(void) { work(); }
KEEP void large_frame(void) { char bytes[40000]; fill(bytes, sizeof bytes); work(); }
KEEP void realigned(int count) { _Alignas(64) char fixed[64]; char sized[count]; fill(fixed, 64); fill(sized, count); work(); }
KEEP void handler(int signal) { work(); }
KEEP void *in_thread(void *unused) { work(); return 0; }

int main(void)
{
	pthread_t thread;

	plain();
	large_frame();
	realigned(100);
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	pthread_create(&thread, 0, in_thread, 0);
	return pthread_join(thread, 0);
}
