#include "engine/tracefs/events/descriptors.h"

#include "base/strings.h"
#include "engine/kernel_structs.h"
#include "engine/tracefs/events/dynamic_probes.h"
#include "engine/tracefs/events/fetchable.h"
#include "engine/tracefs/state.h"
#include "resolve/site_values.h"
#include "symbols/architecture.h"
#include "target/sources.h"

namespace zond {
namespace {

// What a function is given.
enum class Given : uint8_t { file, path, socket, new_file };

struct FileUse {
  std::string_view calls;
  const char* function;
  Given given;
};

// Each is in another source file than its callers, and so is never inlined. The first that a call passes has its own
// file.
constexpr FileUse kFileUses[] = {
    {"read write pread64 pwrite64 readv writev preadv pwritev getdents64", "security_file_permission", Given::file},
    {"close", "locks_remove_posix", Given::file},
    {"ioctl", "security_file_ioctl", Given::file},
    {"fcntl", "security_file_fcntl", Given::file},
    {"flock", "security_file_lock", Given::file},
    {"mmap", "security_mmap_file", Given::file},
    {"newfstat", "security_inode_getattr", Given::path},
    {"bind", "security_socket_bind", Given::socket},
    {"connect", "security_socket_connect", Given::socket},
    {"listen", "security_socket_listen", Given::socket},
    {"accept accept4", "security_socket_accept", Given::socket},
    {"sendto sendmsg sendmmsg", "security_socket_sendmsg", Given::socket},
    {"recvfrom recvmsg recvmmsg", "security_socket_recvmsg", Given::socket},
    {"getsockname", "security_socket_getsockname", Given::socket},
    {"getpeername", "security_socket_getpeername", Given::socket},
    {"setsockopt", "security_socket_setsockopt", Given::socket},
    {"getsockopt", "security_socket_getsockopt", Given::socket},
    {"shutdown", "security_socket_shutdown", Given::socket}};
constexpr FileUse kOpening{"", "fd_install", Given::new_file};

const FileUse* use_for(const SystemCall& call, const FetchArgument& descriptor) {
  if (descriptor.operand == Operand::result()) return &kOpening;
  const auto* use = std::ranges::find_if(
      kFileUses, [&](const FileUse& one) { return includes(split_words(one.calls), call.kernel_name); });
  return use != std::end(kFileUses) && contains(descriptor.typed, "fd") ? use : nullptr;
}

std::vector<FetchArgument> arguments_for(const FileUse& use, const Architecture& architecture, const Btf& btf) {
  const auto argument = [&](size_t index) {
    return architecture.fetch_register(architecture.argument_registers[index]);
  };
  Operand pointer = argument(use.given == Given::new_file ? 1 : 0);
  if (use.given == Given::socket) pointer = pointer.load(KernelStructs(btf).find("socket", "file").value_or(0));
  std::vector<FetchArgument> arguments;
  if (use.given == Given::new_file) arguments.push_back({kNewDescriptorField, argument(0), "s32"});
  add_fetch(arguments, "file",
            {.operand = pointer.load(0),
             .type = std::string(use.given == Given::path ? kPathType : kFileType),
             .style = {ValueStyle::Kind::text},
             .guards = {pointer},
             .form = "path"},
            "");
  return arguments;
}

}  // namespace

bool add_file_event(const Selecting& selecting, const Site& site, const FetchArgument& descriptor) {
  const Kernel& kernel = selecting.kernel;
  const auto* call = std::get_if<SystemCall>(&site.place);
  const FileUse* use = call != nullptr && site.needs_exit && !site.span ? use_for(*call, descriptor) : nullptr;
  if (use == nullptr || !has_kprobes(kernel) || kernel.symbols.find_by_name(use->function) == nullptr) return false;
  const Btf* btf = kernel.sources->btf("");
  if (btf == nullptr) return false;

  const Site helper = as_fetchable(selecting, {.at_entry = arguments_for(*use, kernel.sources->architecture(), *btf)});
  const std::string event = std::string(kFileEvents) + std::to_string(static_cast<int>(use->given));
  add_helper_probe(selecting, event.c_str(), {{KernelCode{use->function}, helper.at_entry}}, false);
  return true;
}

}  // namespace zond
