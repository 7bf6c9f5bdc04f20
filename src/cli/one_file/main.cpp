#include <nss.h>

#include <cstring>

#include "agent/program.h"
#include "cli/command_line.h"

// Another machine's libraries are built for another C library, and can crash a static program. So whatever asks for
// one, as libdw does for debuginfod, is told that there is none. The linker sends all calls of dlopen here.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __wrap_dlopen(const char* /*name*/, int /*flags*/) { return nullptr; }

int main(int argc, char** argv) {
  if (argc > 0 && std::strcmp(::basename(argv[0]), zond::agent::kProgramName) == 0)
    return zond::agent::run_program(argc, argv);
  // The C library itself would load those that nsswitch.conf names, which is what the linker warns of.
  for (const char* database : {"group", "passwd", "hosts"}) ::__nss_configure_lookup(database, "files");
  return zond::run_command_line({argv, argv + argc});
}
