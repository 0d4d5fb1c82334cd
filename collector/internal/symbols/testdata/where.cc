// Prints the addresses of a function of its own, of one in libc and of one in
// the vDSO, and waits for the end of its input.
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#ifndef NAME
#define NAME flush
#endif

namespace store {
static int NAME(int pages) { return pages + 1; }
}

int main() {
  void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void *clock = dlsym(vdso, "__vdso_clock_gettime");
  if (!clock) clock = dlsym(vdso, "__kernel_clock_gettime");
  printf("%p %p %p\n", (void *)store::NAME, dlsym(RTLD_NEXT, "read"), clock);
  fflush(stdout);
  getchar();
}
