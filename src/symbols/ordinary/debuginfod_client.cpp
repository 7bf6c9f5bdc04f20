#include "symbols/debuginfod_client.h"

#include <dlfcn.h>

#include <mutex>

#include "base/interruption.h"

namespace zond {
namespace {

constexpr const char* kDebuginfodLibrary = "libdebuginfod.so.1";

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

std::optional<Diagnostic> missing_debuginfod_client() {
  if (DebuginfodClient::instance().is_usable()) return std::nullopt;
  return Diagnostic{std::string(kDebuginfodLibrary) + " cannot be loaded", "Debian has it in libdebuginfod1"};
}

Fd ask_debuginfod(const std::string& build_id) { return DebuginfodClient::instance().fetch(build_id); }

}  // namespace zond
