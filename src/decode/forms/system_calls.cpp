// The forms of system calls' arguments, which read as strace's do. A struct shows the members that tell most.
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include <fmt/format.h>

#include "base/strings.h"
#include "decode/forms/constants.h"
#include "decode/forms/forms.h"

namespace zond {
namespace {

using Set = ConstantSet;

// The arguments are of 32 bits, and what a register has above those is chance.
template <Set kSet>
bool show_constants(TextBuffer& out, const FormInput& input) {
  return put_constants(out, input.info, kSet, static_cast<uint32_t>(input.number)), true;
}

void put_pointer(TextBuffer& out, uint64_t address) {
  out.put(address == 0 ? "NULL" : "0x");
  if (address != 0) out.put_hex(address);
}

bool show_null(TextBuffer& out, const FormInput& input) { return out.put("NULL"), input.number == 0; }

void put_mode(TextBuffer& out, const TraceInfo& info, uint64_t mode) {
  if (mode > ACCESSPERMS) {
    put_constants(out, info, Set::file_type, mode & ~uint64_t{ACCESSPERMS});
    out.put('|');
  }
  out.put(fmt::format("{:#03o}", mode & ACCESSPERMS));
}

bool show_mode(TextBuffer& out, const FormInput& input) {
  return out.put(fmt::format("{:#03o}", static_cast<uint16_t>(input.number))), true;
}

bool show_buffer(TextBuffer& out, const FormInput& input) {
  put_c_string(out, input.bytes);
  if (input.value.is_cut(input.record)) out.put("...");
  return true;
}

bool show_text(TextBuffer& out, const FormInput& input) {
  FormInput text = input;
  text.bytes = input.bytes.substr(0, input.bytes.find('\0'));
  return show_buffer(out, text);
}

void put_signal(TextBuffer& out, const TraceInfo& info, uint64_t signal) {
  constexpr uint64_t kFirstRealTime = 32;
  if (put_constant(out, info, Set::signal, signal)) return;
  const bool is_real_time = signal > kFirstRealTime && signal <= 2 * kFirstRealTime;
  if (is_real_time) out.put("SIGRT_");
  out.put_unsigned(is_real_time ? signal - kFirstRealTime : signal);
}

bool show_signal(TextBuffer& out, const FormInput& input) {
  return put_signal(out, input.info, static_cast<uint32_t>(input.number)), true;
}

// One that has most signals is shown by those that it lacks.
void put_signal_set(TextBuffer& out, const TraceInfo& info, uint64_t set) {
  const bool is_inverted = std::popcount(set) >= 43;
  if (is_inverted) set = ~set;
  out.put(is_inverted ? "~[" : "[");
  TextBuffer name;
  for (; set != 0; set &= set - 1) {
    name.clear();
    put_signal(name, info, std::countr_zero(set) + 1);
    out.put(name.view().substr(name.view().starts_with("SIG") ? 3 : 0));
    if (!std::has_single_bit(set)) out.put(' ');
  }
  out.put(']');
}

bool show_signal_set(TextBuffer& out, const FormInput& input) {
  return put_signal_set(out, input.info, input.number_at(0, 8)), input.bytes.size() >= 8;
}

bool show_signal_action(TextBuffer& out, const FormInput& input) {
  const uint64_t handler = input.word_at(0);
  out.put("{sa_handler=");
  handler <= 1 ? out.put(handler == 0 ? "SIG_DFL" : "SIG_IGN") : put_pointer(out, handler);
  out.put(", sa_mask=");
  put_signal_set(out, input.info, input.number_at(3 * size_t{input.word_size()}, 8));
  out.put(", sa_flags=");
  put_constants(out, input.info, Set::action_flags, static_cast<uint32_t>(input.word_at(1)));
  return out.put('}'), input.bytes.size() >= 3 * input.word_size() + 8;
}

bool put_time(TextBuffer& out, const FormInput& input, size_t width, std::string_view fraction) {
  out.put(fmt::format("{{tv_sec={}, {}={}}}", sign_extend(input.number_at(0, width), width), fraction,
                      sign_extend(input.number_at(width, width), width)));
  return input.bytes.size() >= 2 * width;
}

bool show_timespec(TextBuffer& out, const FormInput& input) {
  return put_time(out, input, input.word_size(), "tv_nsec");
}
bool show_timespec64(TextBuffer& out, const FormInput& input) { return put_time(out, input, 8, "tv_nsec"); }
bool show_timeval(TextBuffer& out, const FormInput& input) {
  return put_time(out, input, input.word_size(), "tv_usec");
}

// Of a 32-bit kernel, it is struct stat64.
bool show_stat(TextBuffer& out, const FormInput& input) {
  const bool is_x86 = input.info.machine == "x86_64";
  const uint64_t mode = input.number_at(is_x86 ? 24 : 16, 4);
  const uint64_t device = input.number_at(is_x86 ? 40 : 32, 8);
  out.put("{st_mode=");
  put_mode(out, input.info, mode);
  out.put(S_ISCHR(mode) || S_ISBLK(mode)
              ? fmt::format(", st_rdev=makedev({:#x}, {:#x}), ...}}", major(device), minor(device))
              : fmt::format(", st_size={}, ...}}", input.number_at(48, 8)));
  return input.bytes.size() >= 56;
}

bool show_statx(TextBuffer& out, const FormInput& input) {
  out.put("{stx_mode=");
  put_mode(out, input.info, input.number_at(28, 2));
  out.put(fmt::format(", stx_size={}, ...}}", input.number_at(40, 8)));
  return input.bytes.size() >= 48;
}

bool show_limit(TextBuffer& out, const FormInput& input) {
  for (const size_t offset : {0, 8}) {
    const uint64_t limit = input.number_at(offset, 8);
    out.put(offset == 0 ? "{rlim_cur=" : ", rlim_max=");
    limit == UINT64_MAX ? out.put("RLIM64_INFINITY") : out.put_unsigned(limit);
  }
  return out.put('}'), input.bytes.size() >= 16;
}

template <size_t kCount>
bool show_integers(TextBuffer& out, const FormInput& input) {
  for (size_t i = 0; i < kCount; ++i) {
    out.put(i == 0 ? "[" : ", ");
    out.put_signed(sign_extend(input.number_at(4 * i, 4), 4));
  }
  return out.put(']'), input.bytes.size() >= 4 * kCount;
}

// Its part is the result, which is 0 if no child had anything to say.
bool show_wait_status(TextBuffer& out, const FormInput& input) {
  const auto status = static_cast<int>(input.number_at(0, 4));
  out.put(WIFEXITED(status)     ? fmt::format("[{{WIFEXITED(s) && WEXITSTATUS(s) == {}", WEXITSTATUS(status))
          : WIFSIGNALED(status) ? "[{WIFSIGNALED(s) && WTERMSIG(s) == "
          : WIFSTOPPED(status)  ? "[{WIFSTOPPED(s) && WSTOPSIG(s) == "
                                : "[{WIFCONTINUED(s)");
  if (WIFSIGNALED(status) || WIFSTOPPED(status))
    put_signal(out, input.info, WIFSIGNALED(status) ? WTERMSIG(status) : WSTOPSIG(status));
  return out.put("}]"), input.bytes.size() >= 4 && input.part_number(0).value_or(0) != 0;
}

// Its part says how many there are.
bool show_poll_list(TextBuffer& out, const FormInput& input) {
  const uint64_t count = input.part_number(0).value_or(0);
  const uint64_t shown = std::min<uint64_t>(count, input.bytes.size() / 8);
  out.put('[');
  for (size_t i = 0; i < shown; ++i) {
    out.put(fmt::format("{}{{fd={}, events=", i == 0 ? "" : ", ", sign_extend(input.number_at(8 * i, 4), 4)));
    put_constants(out, input.info, Set::poll_events, input.number_at(8 * i + 4, 2));
    out.put('}');
  }
  return out.put(shown < count ? ", ...]" : "]"), true;
}

void erase_after_poll_list(const TypedValue& value, std::string& record) {
  if (value.field() != nullptr && value.part(0) != nullptr)
    erase_bytes(record, value.field()->bytes(record),
                8 * size_t{static_cast<uint16_t>(value.part(0)->integer(record))});
}

// A struct that begins with flags.
template <Set kSet>
bool show_first_flags(TextBuffer& out, const FormInput& input) {
  out.put(kSet == Set::epoll_events ? "{events=" : "{flags=");
  put_constants(out, input.info, kSet, input.number_at(0, kSet == Set::epoll_events ? 4 : 8));
  return out.put(", ...}"), true;
}

// The rest depend on another argument, which is their part.

std::string_view name_of_part(const FormInput& input, Set set) {
  return name_of_constant(input.info, set, static_cast<uint32_t>(input.part_number(0).value_or(UINT32_MAX)));
}

bool show_fcntl_flags(TextBuffer& out, const FormInput& input, std::string_view prefix) {
  std::string_view command = name_of_part(input, Set::fcntl);
  if (!take_prefix(command, prefix)) return false;
  if (command == "FD") return show_constants<Set::descriptor_flags>(out, input);
  return command == "FL" && show_constants<Set::open_flags>(out, input);
}

bool show_socket_option(TextBuffer& out, const FormInput& input) {
  const std::string_view level = name_of_part(input, Set::socket_level);
  if (level == "SOL_SOCKET") return show_constants<Set::socket_option>(out, input);
  return level == "SOL_TCP" && show_constants<Set::tcp_option>(out, input);
}

bool show_protocol(TextBuffer& out, const FormInput& input) {
  return name_of_part(input, Set::family).starts_with("AF_INET") && show_constants<Set::protocol>(out, input);
}

// Where the command takes no time, the argument is a count, or chance.
bool show_futex_timeout(TextBuffer& out, const FormInput& input, size_t width) {
  const std::string_view command =
      name_of_constant(input.info, Set::futex, static_cast<uint8_t>(input.part_number(0).value_or(1)));
  return (command.starts_with("FUTEX_WAIT") || command.starts_with("FUTEX_LOCK")) &&
         put_time(out, input, width, "tv_nsec");
}

#define ZOND_CONSTANTS_FORM(set) \
  Form { #set, show_constants < Set::set> }

constexpr Form kSystemCallForms[] = {
    ZOND_CONSTANTS_FORM(open_flags),
    ZOND_CONSTANTS_FORM(at_flags),
    ZOND_CONSTANTS_FORM(unlink_flags),
    ZOND_CONSTANTS_FORM(access_flags),
    ZOND_CONSTANTS_FORM(access_mode),
    ZOND_CONSTANTS_FORM(rename_flags),
    ZOND_CONSTANTS_FORM(whence),
    ZOND_CONSTANTS_FORM(fcntl),
    ZOND_CONSTANTS_FORM(flock),
    ZOND_CONSTANTS_FORM(ioctl),
    ZOND_CONSTANTS_FORM(statx_mask),
    ZOND_CONSTANTS_FORM(protection),
    ZOND_CONSTANTS_FORM(map_flags),
    ZOND_CONSTANTS_FORM(remap_flags),
    ZOND_CONSTANTS_FORM(advice),
    ZOND_CONSTANTS_FORM(file_advice),
    ZOND_CONSTANTS_FORM(mask_change),
    ZOND_CONSTANTS_FORM(clone_flags),
    ZOND_CONSTANTS_FORM(wait_flags),
    ZOND_CONSTANTS_FORM(futex),
    ZOND_CONSTANTS_FORM(clock),
    ZOND_CONSTANTS_FORM(timer_flags),
    ZOND_CONSTANTS_FORM(resource),
    ZOND_CONSTANTS_FORM(prctl),
    ZOND_CONSTANTS_FORM(random_flags),
    ZOND_CONSTANTS_FORM(epoll_change),
    ZOND_CONSTANTS_FORM(creation_flags),
    ZOND_CONSTANTS_FORM(family),
    ZOND_CONSTANTS_FORM(socket_type),
    ZOND_CONSTANTS_FORM(message_flags),
    ZOND_CONSTANTS_FORM(shutdown),
    ZOND_CONSTANTS_FORM(socket_level),
    ZOND_CONSTANTS_FORM(arch_prctl),
    {"pointer", show_null},
    {"mode", show_mode},
    {"signal", show_signal},
    {"fcntl_argument", [](TextBuffer& out, const FormInput& input) { return show_fcntl_flags(out, input, "F_SET"); }},
    {"fcntl_result", [](TextBuffer& out, const FormInput& input) { return show_fcntl_flags(out, input, "F_GET"); }},
    {"socket_option", show_socket_option},
    {"protocol", show_protocol},
    {"buffer", show_buffer, 32},
    {"text", show_text, 256},
    {"signal_set", show_signal_set, 8},
    {"signal_action", show_signal_action, 32},
    {"timespec", show_timespec, 16},
    {"timespec64", show_timespec64, 16},
    {"timeval", show_timeval, 16},
    {"futex_timeout",
     [](TextBuffer& out, const FormInput& input) { return show_futex_timeout(out, input, input.word_size()); }, 16},
    {"futex_timeout64", [](TextBuffer& out, const FormInput& input) { return show_futex_timeout(out, input, 8); }, 16},
    {"stat", show_stat, 56},
    {"statx", show_statx, 48},
    {"limit", show_limit, 16},
    {"int", show_integers<1>, 4},
    {"two_ints", show_integers<2>, 8},
    {"wait_status", show_wait_status, 4},
    {.name = "poll_list", .show = show_poll_list, .bytes = 64, .erase_excess = erase_after_poll_list},
    {"epoll_event", show_first_flags<Set::epoll_events>, 4},
    {"open_how", show_first_flags<Set::open_flags>, 8},
    {"clone_args", show_first_flags<Set::clone_flags>, 8}};

}  // namespace

std::span<const Form> system_call_forms() { return kSystemCallForms; }

}  // namespace zond
