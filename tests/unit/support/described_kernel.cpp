#include "unit/support/described_kernel.h"

#include "base/strings.h"
#include "unit/support/test_data.h"

namespace zond {

Kernel described_kernel(const std::string& name) {
  Kernel kernel{.machine = "x86_64"};
  const std::string description = test_data("kernels/" + name + ".txt");
  std::string path;
  for (std::string_view line : split(description, '\n')) {
    if (take_prefix(line, "==> ")) {
      path = line;
    } else {
      kernel.files.set(path, kernel.files.content(path) + std::string(line) + "\n");
    }
  }
  kernel.load_symbols(kernel.files);
  return kernel;
}

}  // namespace zond
