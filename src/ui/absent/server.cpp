#include "ui/server.h"

#include "base/error.h"

namespace zond {

void serve_page(const UiSettings& /*settings*/) {
  throw Error(
      "this zond was built without its page",
      "build it with -DZOND_UI=ON, which needs Node.js and npm; `zond export FILE -o report.html` needs neither");
}

}  // namespace zond
