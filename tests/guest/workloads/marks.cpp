// marks [WAIT_FOR_FILE]: uses each part of zond/marker.h, around calls of getppid whose number tells the parts apart.
#include <sys/syscall.h>
#include <zond/marker.h>

#include <string>

namespace {

void ask_for_parent(int times) {
  for (int i = 0; i < times; ++i) ::syscall(SYS_getppid);
}

}  // namespace

int main(int argc, char** argv) {
  zond_mark("before the start");
  ask_for_parent(100);
  if (argc > 1) {
    std::puts("waiting");
    std::fflush(stdout);
    while (::access(argv[1], F_OK) != 0) ::usleep(60'000);
  }
  zond_start();
  {
    ZOND_SCOPE("work");
    ask_for_parent(3);
    zond_counter("depth", -7);
  }
  zond_mark(std::string(5000, 'x').c_str());
  zond_stop();
  ask_for_parent(20);
  zond_mark("after the stop");
}
