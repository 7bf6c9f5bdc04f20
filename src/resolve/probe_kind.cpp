#include "resolve/probe_kind.h"

#include "base/glob.h"
#include "base/strings.h"
#include "symbols/elf/binary_finder.h"

namespace zond {
namespace {

using Is = ProbeKind::Is;

bool is_kernel_source(std::string_view text) {
  return contains(text, ":") && (contains(text, ".c:") || contains(text, ".h:") || contains(text, ".rs:"));
}

// `fs/open.c:10`, or `MODULE:file.c:10`.
ProbeKind kernel_line(std::string_view text) {
  std::string module(std::ranges::count(text, ':') > 1 ? take_until(text, ':') : "");
  std::ranges::replace(module, '-', '_');
  return {Is::kernel_line, module, std::string(text)};
}

}  // namespace

ProbeKind ProbeKind::of(const std::string& where, Sources* sources) {
  if (!contains(where, ":")) return {};
  std::string_view rest = where;
  const std::string first(take_until(rest, ':'));
  if (first == "syscall") return {Is::syscall, "", std::string(rest)};
  if (first == "watch") return {};  // It is in the kernel, as far as symbols go.
  if (first == "usdt") {
    const std::string binary(take_until(rest, ':'));
    return {Is::usdt, binary, std::string(rest)};
  }
  if (first == "kernel") return is_kernel_source(rest) ? kernel_line(rest) : ProbeKind();
  if (first == "tracepoint") return {Is::tracepoint};
  if (is_kernel_source(first + ":") && parse_number(rest)) return kernel_line(where);
  ProbeKind user{Is::user, first, std::string(rest)};
  if (contains(first, "/")) return user;
  if (sources == nullptr || rest.starts_with("mod:")) return {};
  const Glob event(user.name);
  const auto is_named = [&](const std::string& name) { return event.matches(name); };
  if (std::ranges::any_of(sources->tracepoints().names(first, ""), is_named)) return {Is::tracepoint};
  if (is_glob(first)) return {};
  if (sources->is_loaded_module(first)) return is_kernel_source(rest) ? kernel_line(where) : ProbeKind();
  const bool is_binary =
      first.starts_with("lib") || (sources->knows_architecture() && !sources->binaries().find(first).empty());
  return is_binary ? user : ProbeKind();
}

std::optional<FileAndLine> parse_file_and_line(std::string_view text) {
  const size_t colon = text.rfind(':');
  const auto line = colon != text.npos && colon > 0 ? parse_number<int>(text.substr(colon + 1)) : std::nullopt;
  if (!line) return std::nullopt;
  return FileAndLine{std::string(text.substr(0, colon)), *line};
}

}  // namespace zond
