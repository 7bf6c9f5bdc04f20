#include "base/out_of_memory.h"

#include <unistd.h>

#include <cstdio>
#include <exception>
#include <new>

namespace zond {
namespace {

// Set before there are threads, so that telling it takes no memory.
const char* program_name = "";
const char* out_of_memory_message = "out of memory";
std::terminate_handler usual_terminate = nullptr;

class OutOfMemory : public std::bad_alloc {
 public:
  const char* what() const noexcept override { return out_of_memory_message; }
};

void terminate_with_explanation() {
  try {
    if (const std::exception_ptr uncaught = std::current_exception()) std::rethrow_exception(uncaught);
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "%s: %s\n", program_name, out_of_memory_message);
    ::_exit(1);
  } catch (...) {
    usual_terminate();
  }
  usual_terminate();
}

}  // namespace

void explain_running_out_of_memory(const char* program, const char* message) {
  program_name = program;
  out_of_memory_message = message;
  std::set_new_handler(throw_out_of_memory);
  usual_terminate = std::set_terminate(terminate_with_explanation);
}

void throw_out_of_memory() { throw OutOfMemory(); }

}  // namespace zond
