// Decodes records for two callers, through one wrapper. The argument is how many the smaller caller has.
#include <stdlib.h>

#define KEEP __attribute__((noipa))

static volatile unsigned state;

KEEP void decode(void) { for (int i = 0; i < 20000; i++) state = state * 33 + i; }
KEEP void decode_all(int records) { while (records--) decode(); }
KEEP void read_rows(int records) { decode_all(records); }
KEEP void read_headers(int records) { decode_all(records); }

int main(int argc, char **argv)
{
	for (int i = 0; i < 40; i++) {
		read_rows(100);
		read_headers(atoi(argv[1]));
	}
}
