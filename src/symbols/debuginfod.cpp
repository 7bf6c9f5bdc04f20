#include "symbols/debuginfod.h"

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>

#include "base/interruption.h"
#include "base/strings.h"

namespace zond {
namespace {

constexpr const char* kDebuginfodLibrary = "libdebuginfod.so.1";

bool is_debuginfod_wanted() {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  return servers != nullptr && !trim(servers).empty();
}

// It is loaded only when it is wanted, because it brings libcurl and some thirty more libraries with it.
class DebuginfodClient {
 public:
  static DebuginfodClient& instance() {
    static DebuginfodClient client;
    return client;
  }

  bool is_usable() const { return client_ != nullptr; }

  Fd fetch(const std::string& build_id) {
    const std::lock_guard lock(mutex_);
    const auto find = function<int(void*, const char*, int, char**)>("debuginfod_find_debuginfo");
    const int file = is_usable() ? find(client_, build_id.c_str(), 0, nullptr) : -1;
    return file >= 0 ? Fd(file) : Fd();
  }

 private:
  using Progress = int(void*, long, long);

  DebuginfodClient() : library_(::dlopen(kDebuginfodLibrary, RTLD_NOW)) {
    if (library_ != nullptr) client_ = function<void*()>("debuginfod_begin")();
    Progress* const cancels = [](void* /*client*/, long /*done*/, long /*whole*/) { return is_interrupted() ? 1 : 0; };
    if (is_usable()) function<void(void*, Progress*)>("debuginfod_set_progressfn")(client_, cancels);
  }

  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(::dlsym(library_, name));
  }

  void* library_;
  void* client_ = nullptr;
  std::mutex mutex_;
};

}  // namespace

Fd fetch_debug_file(const std::string& build_id) {
  return is_debuginfod_wanted() && !build_id.empty() ? DebuginfodClient::instance().fetch(build_id) : Fd();
}

std::string why_debuginfod_is_unusable() {
  if (!is_debuginfod_wanted() || DebuginfodClient::instance().is_usable()) return {};
  return "DEBUGINFOD_URLS is set, but no debug files are fetched: " + std::string(kDebuginfodLibrary) +
         " cannot be loaded";
}

}  // namespace zond
