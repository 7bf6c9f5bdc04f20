#include "ui/http_loader.h"

#include <dlfcn.h>

#include "base/embed.h"
#include "base/error.h"
#include "base/file.h"

ZOND_EMBED(http_module, ZOND_HTTP_MODULE)

namespace zond {

// The server is a module inside the program, since Debian's cpp-httplib brings OpenSSL, and loading and starting those
// takes three times as long as all the rest of zond's start.
std::unique_ptr<HttpServer> load_http_server(const HttpServer::Settings& settings) {
  const Fd file = make_memory_file(http_module(), "the page's server");
  void* module = ::dlopen(path_of(file).c_str(), RTLD_NOW);
  void* make = module != nullptr ? ::dlsym(module, "zond_new_http_server") : nullptr;
  if (make == nullptr) {
    throw Error(std::string("cannot load the page's server: ") + ::dlerror(),
                "it needs the cpp-httplib that zond was built with, and /proc; no other verb does");
  }
  return std::unique_ptr<HttpServer>(reinterpret_cast<decltype(&zond_new_http_server)>(make)(settings));
}

}  // namespace zond
