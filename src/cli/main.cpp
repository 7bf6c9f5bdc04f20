#include "base/out_of_memory.h"
#include "cli/command_line.h"

int main(int argc, char** argv) {
  zond::explain_running_out_of_memory("zond",
                                      "out of memory: free some or raise `ulimit -v`, or ask for less, with narrower "
                                      "probes, --from and --to for a recording, or ZOND_THREADS=1");
  return zond::run_command_line({argv, argv + argc});
}
