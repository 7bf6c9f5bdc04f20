#include "decode/print/syscall_printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "decode/print/kernel_printf.h"

namespace zond {
namespace {

constexpr uint64_t kAccessMode = 3;
constexpr uint64_t kTemporaryFile = 1 << 22;

// Linux 6.18 began to write 0x before numbers above 9. Nothing that a kernel offers shows that, only its release.
bool marks_hex(std::string_view release) {
  const auto major = parse_number(take_until(release, '.'));
  const auto minor = parse_number(release.substr(0, release.find_first_not_of("0123456789")));
  return major && minor && (*major > 6 || (*major == 6 && *minor >= 18));
}

// From `{ 0x40, "O_CREAT" }, ...`, since the values differ between processors. The kernel's code adds O_TMPFILE.
std::vector<std::pair<uint64_t, std::string>> open_flags_in(std::string_view print_format) {
  std::vector<std::pair<uint64_t, std::string>> flags;
  while (take_until(print_format, '{'), take_prefix(print_format, " 0x")) {
    const uint64_t mask = parse_number(take_until(print_format, ','), 16).value_or(0);
    take_until(print_format, '"');
    TextBuffer name;
    name.put_printable(take_until(print_format, '"'));
    flags.emplace_back(mask, name.view());
    if (name.view() == "O_DIRECTORY") flags.insert(flags.begin(), {mask | kTemporaryFile, "O_TMPFILE"});
  }
  return flags;
}

bool is_printable(char c) { return c >= ' ' && c <= '~'; }

std::string printable(std::string_view text) {
  TextBuffer out;
  out.put_printable(text);
  return std::string(out.view());
}

}  // namespace

std::optional<SyscallPrinter> SyscallPrinter::of(const EventFormat& format, const TraceInfo& info) {
  if (format.system != "syscalls") return std::nullopt;
  SyscallPrinter printer;
  std::string_view name = format.name;
  if (take_prefix(name, "sys_exit_")) {
    printer.head_ = "sys_" + printable(name) + " -> 0x";
    printer.result_ = format.find("ret");
    return printer.result_ != nullptr ? std::optional(printer) : std::nullopt;
  }
  if (!take_prefix(name, "sys_enter_")) return std::nullopt;
  printer.head_ = "sys_" + printable(name) + "(";
  printer.marks_hex_ = marks_hex(info.release);
  for (const Field& field : format.fields) {
    if (field.name == "__syscall_nr" || (field.name == "nr" && &field == format.fields.data())) continue;
    if (field.holds_user_data()) {
      printer.marks_hex_ = true;
      continue;
    }
    if (field.shape != Field::Shape::integer) return std::nullopt;
    const std::string data = "__" + field.name + "_val";
    printer.arguments_.push_back({&field, (printer.arguments_.empty() ? "" : ", ") + printable(field.name) + ": ",
                                  format.find(data), contains(format.print_format, "__print_dynamic_array(" + data)});
  }
  if (name == "openat" && printer.arguments_.size() == 4) printer.open_flags_ = open_flags_in(format.print_format);
  return printer;
}

void SyscallPrinter::put(TextBuffer& out, ByteView record) const {
  out.put(head_);
  if (result_ != nullptr) return out.put_hex(low_bytes(result_->integer(record), result_->size));
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const Argument& argument = arguments_[i];
    out.put(argument.label);
    const uint64_t value = low_bytes(argument.field->integer(record), argument.field->size);
    if (!argument.field->is_in(record)) {
      out.put('?');
    } else if (open_flags_.empty() || i < 2) {
      put_number(out, value);
      if (argument.data != nullptr) put_data(out, i, record);
    } else if (i == 3) {
      out.put(fmt::format("0{:03o}", static_cast<uint32_t>(value)));
    } else if (!put_open_flags(out, low_bytes(sign_extend(value, 4), argument.field->size))) {
      break;
    }
  }
  out.put(')');
}

void SyscallPrinter::put_number(TextBuffer& out, uint64_t value) const {
  if (!open_flags_.empty()) return out.put_unsigned(value);
  if (marks_hex_ && value > 9) out.put("0x");
  out.put_hex(value);
}

// Where nothing was copied the kernel prints "", which would read as an empty string.
void SyscallPrinter::put_data(TextBuffer& out, size_t index, ByteView record) const {
  const Argument& argument = arguments_[index];
  const ByteView bytes = argument.data->bytes(record);
  if (bytes.empty()) return;
  if (!argument.is_buffer) {
    out.put(" \"");
    out.put_printable(argument.data->string(record));
    out.put('"');
    return;
  }
  const bool is_cut = index + 1 < arguments_.size() &&
                      static_cast<int32_t>(arguments_[index + 1].field->integer(record)) > std::ssize(bytes);
  out.put(" (");
  put_hex_bytes(out, bytes, ':');
  out.put(is_cut ? ", ...)" : ")");
  if (std::ranges::none_of(bytes, is_printable)) return;
  out.put(" \"");
  for (const char c : bytes) out.put(is_printable(c) ? c : '.');
  out.put(is_cut ? "\"..." : "\"");
}

// Whether the mode is to follow.
bool SyscallPrinter::put_open_flags(TextBuffer& out, uint64_t flags) const {
  const char* separator = "";
  const auto put_part = [&](std::string_view part) {
    out.put(std::exchange(separator, "|"));
    out.put(part);
  };
  if ((flags & kAccessMode) == 0) put_part("O_RDONLY");
  bool has_mode = false;
  uint64_t rest = flags;
  for (const auto& [mask, name] : open_flags_) {
    has_mode |= (name == "O_CREAT" || name == "O_TMPFILE") && (flags & mask) != 0;
    if (rest == 0 || (rest & mask) != mask) continue;
    put_part(name);
    rest &= ~mask;
  }
  if (rest != 0) put_part(fmt::format("{:#x}", rest));
  return has_mode;
}

}  // namespace zond
