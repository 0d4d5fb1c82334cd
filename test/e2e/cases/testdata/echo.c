// A server that times its own requests, and its client.
//   echo serve SOCKET FILE REQUESTS   computes for each, and syncs FILE in one of 200; prints the median and the 99th percentile
//   echo ask SOCKET REQUESTS
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static int rising(const void *a, const void *b)
{
	return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static int serve(int client, int file, int count)
{
	double *took = calloc(count, sizeof(*took));
	char byte;

	for (int i = 0; i < count; i++) {
		if (read(client, &byte, 1) != 1)
			return 1;
		double start = now(), compute = i % 25 == 1 ? 1200e-6 : (200 + i % 200) * 1e-6;

		while (now() < start + compute)
			;
		while (i % 200 == 100 && now() < start + 20e-3)
			if (write(file, &byte, 1) != 1 || fsync(file))
				return 1;
		if (write(client, &byte, 1) != 1)
			return 1;
		took[i] = now() - start;
	}
	qsort(took, count, sizeof(*took), rising);
	printf("%g %g\n", took[count / 2], took[count * 99 / 100]);
	return 0;
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = {AF_UNIX};
	int end = socket(AF_UNIX, SOCK_STREAM, 0), count = atoi(argv[argc - 1]);
	char byte = 0;

	strncpy(address.sun_path, argv[2], sizeof(address.sun_path) - 1);
	if (!strcmp(argv[1], "serve"))
		return bind(end, (void *)&address, sizeof(address)) || listen(end, 1) || serve(accept(end, 0, 0), open(argv[3], O_WRONLY | O_CREAT, 0600), count);
	while (connect(end, (void *)&address, sizeof(address)))
		usleep(1000);
	while (count--)
		if (write(end, &byte, 1) != 1 || read(end, &byte, 1) != 1)
			return 1;
	return 0;
}
