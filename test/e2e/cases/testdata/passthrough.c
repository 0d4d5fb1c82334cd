// Reads the first block of a SCSI disk with commands of its own. Usage: passthrough DEVICE TIMES
#include <err.h>
#include <fcntl.h>
#include <scsi/sg.h>
#include <stdlib.h>
#include <sys/ioctl.h>

int main(int count, char **args) {
	static char block[512] __attribute__((aligned(4096)));
	unsigned char read10[10] = {0x28, [8] = 1};
	int disk = count == 3 ? open(args[1], O_RDONLY) : -1;
	if (disk < 0) err(1, "open");
	for (int left = atoi(args[2]); left > 0; left--) {
		sg_io_hdr_t command = {
			.interface_id = 'S', .cmdp = read10, .cmd_len = sizeof read10, .timeout = 10000,
			.dxfer_direction = SG_DXFER_FROM_DEV, .dxferp = block, .dxfer_len = sizeof block,
		};
		if (ioctl(disk, SG_IO, &command) < 0 || command.status) err(1, "SG_IO");
	}
}
