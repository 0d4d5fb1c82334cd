// Two processes that lose time to what connects them, though neither is busy.
//   channels pipe BYTES   stages that work in bursts, through a pipe of that size
//   channels tcp NODELAY  requests that are sent in two parts
#define _GNU_SOURCE
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char part[128 << 10];

static int bursts(int size)
{
	enum { BATCHES = 12, PARTS = 4, PAUSE = 5000 };
	int ends[2];

	if (pipe(ends) || fcntl(ends[0], F_SETPIPE_SZ, size) < 0)
		return 1;
	if (!fork()) {
		for (int i = 0; i < BATCHES * PARTS; i++)
			if (usleep(PAUSE), write(ends[1], part, sizeof(part)) < 0)
				return 1;
		return 0;
	}
	for (int i = 0; i < BATCHES; i++, usleep(PARTS * PAUSE))
		for (size_t left = PARTS * sizeof(part); left;)
			left -= read(ends[0], part, left < sizeof(part) ? left : sizeof(part));
	return 0;
}

static int requests(int nodelay)
{
	struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof(at);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(listener, &at, size) || listen(listener, 1) || getsockname(listener, &at, &size))
		return 1;
	if (!fork()) {
		for (int client = accept(listener, NULL, NULL); recv(client, part, 8, MSG_WAITALL) == 8;)
			send(client, "ok", 2, 0);
		return 0;
	}
	int server = socket(AF_INET, SOCK_STREAM, 0);

	if (setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &nodelay, sizeof(nodelay)) || connect(server, &at, size))
		return 1;
	for (int i = 0; i < 12; i++) {
		send(server, "head", 4, 0);
		send(server, "body", 4, 0);
		recv(server, part, 2, 0);
	}
	return 0;
}

int main(int argc, char **argv)
{
	return argc != 3 || (strcmp(argv[1], "pipe") ? requests : bursts)(atoi(argv[2]));
}
