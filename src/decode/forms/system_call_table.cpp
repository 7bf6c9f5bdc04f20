#include "decode/forms/system_call_table.h"

#include <map>
#include <vector>

#include "base/strings.h"

namespace zond {
namespace {

// Each call, and then a form for each of its arguments or `-`. A `>` says that the call fills it in. In parentheses is
// what is related: `ret`, an argument's number from 1, or with `*` what that one points to.
constexpr std::string_view kArgumentForms = R"(
read - >buffer(ret)
write - buffer(3)
pread64 - >buffer(ret)
pwrite64 - buffer(3)
open - open_flags mode
openat - - open_flags mode
openat2 - - open_how
creat - mode
newstat - >stat
newlstat - >stat
newfstat - >stat
newfstatat - - >stat at_flags
stat64 - >stat
lstat64 - >stat
fstat64 - >stat
fstatat64 - - >stat at_flags
statx - - at_flags statx_mask >statx
access - access_mode
faccessat - - access_mode
faccessat2 - - access_mode access_flags
readlink - >text(ret)
readlinkat - - >text(ret)
getcwd >text(ret)
lseek - - whence
llseek - - - - whence
fcntl - fcntl fcntl_argument(2)
fcntl64 - fcntl fcntl_argument(2)
flock - flock
ioctl - ioctl
fadvise64 - - - file_advice
pipe >two_ints
pipe2 >two_ints creation_flags
dup3 - - creation_flags
mkdir - mode
mkdirat - - mode
chmod - mode
fchmod - mode
fchmodat - - mode
fchownat - - - - at_flags
umask mode
unlinkat - - unlink_flags
linkat - - - - at_flags
renameat2 - - - - rename_flags
utimensat - - - at_flags
mmap - - protection map_flags
mmap_pgoff - - protection map_flags
mprotect - - protection
mremap - - - remap_flags
madvise - - advice
execve - strings
execveat - - strings - at_flags
clone clone_flags
clone3 clone_args
unshare clone_flags
setns - clone_flags
wait4 - >wait_status(ret) wait_flags
waitid - - - wait_flags
rt_sigaction - signal_action >signal_action
rt_sigprocmask mask_change signal_set >signal_set
rt_sigsuspend signal_set
rt_sigtimedwait signal_set - timespec
futex - futex - futex_timeout(2)
nanosleep timespec
clock_nanosleep clock timer_flags timespec
clock_gettime clock >timespec
clock_getres clock >timespec
gettimeofday >timeval
timerfd_create clock creation_flags
eventfd2 - creation_flags
inotify_init1 creation_flags
getrandom - - random_flags
prlimit64 - resource limit >limit
prctl prctl
arch_prctl arch_prctl
poll poll_list(2)
ppoll poll_list(2) - timespec signal_set
select - - - - timeval
pselect6 - - - - timespec
epoll_create1 creation_flags
epoll_ctl - epoll_change - epoll_event
socket family socket_type protocol(1)
socketpair family socket_type protocol(1) >two_ints
bind - sockaddr(3)
connect - sockaddr(3)
accept - >sockaddr(*3) >int
accept4 - >sockaddr(*3) >int socket_type
getsockname - >sockaddr(*3) >int
getpeername - >sockaddr(*3) >int
sendto - buffer(3) - message_flags sockaddr(6)
recvfrom - >buffer(ret) - message_flags >sockaddr(*6) >int
send - buffer(3) - message_flags
recv - >buffer(ret) - message_flags
sendmsg - - message_flags
recvmsg - - message_flags
sendmmsg - - - message_flags
recvmmsg - - - message_flags
shutdown - shutdown
setsockopt - socket_level socket_option(2) int
getsockopt - socket_level socket_option(2) >int >int
)";

constexpr std::string_view kDescriptorNames =
    "fd dfd olddfd newdfd oldfd newfd fildes epfd in_fd out_fd fd_in fd_out pidfd ufd";
constexpr std::string_view kMakersOfDescriptors =
    "open openat openat2 creat socket accept accept4 dup dup2 dup3 epoll_create epoll_create1 eventfd eventfd2 "
    "timerfd_create signalfd4 inotify_init1 memfd_create pidfd_open";

std::string_view word_for(std::string_view call, size_t index) {
  static const auto kByCall = [] {
    std::map<std::string_view, std::vector<std::string_view>> calls;
    for (std::string_view line : split(trim(kArgumentForms), '\n')) {
      const std::string_view name = take_until(line, ' ');
      calls[name] = split_words(line);
    }
    return calls;
  }();
  const auto found = kByCall.find(call);
  return found != kByCall.end() && index < found->second.size() ? found->second[index] : "-";
}

}  // namespace

ArgumentForm form_of_argument(std::string_view call, uint32_t word_size, size_t index, std::string_view name,
                              bool is_pointer) {
  using Related = ArgumentForm::Related;
  const size_t old_suffix = call.find("_time32");
  // On a 32-bit kernel the calls named "new" fill in a struct that has since been replaced.
  std::string_view word = word_size == 4 && call.starts_with("new") ? "-" : word_for(call.substr(0, old_suffix), index);
  if (word == "-") {
    if (is_pointer) return {"pointer"};
    return {includes(split_words(kDescriptorNames), name) ? "descriptor" : name == "sig" ? "signal" : ""};
  }
  ArgumentForm form{.is_filled_in = take_prefix(word, ">")};
  form.form = take_until(word, '(');
  if ((form.form == "timespec" || form.form == "futex_timeout") && old_suffix == call.npos) form.form += "64";
  if (word.empty()) return form;
  form.related = word == "ret)" ? Related::result : take_prefix(word, "*") ? Related::pointee : Related::argument;
  form.related_index = word[0] - '1';
  return form;
}

bool returns_descriptor(std::string_view call) { return includes(split_words(kMakersOfDescriptors), call); }

}  // namespace zond
