// What a user asks, a word on each line. The first line says how: as a probe, as a command line, or in the page's form
// or one of its views, whose words are NAME=VALUE. Nothing is run.
#include "base/strings.h"
#include "cli/command_line.h"
#include "fuzzing.h"
#include "probe/condition.h"
#include "probe/operand.h"
#include "probe/tracepoint_pattern.h"
#include "probe/value_type.h"
#include "probe/watchpoint.h"
#ifdef ZOND_HAS_PAGE
#include "ui/form.h"
#include "ui/view_question.h"
#endif

namespace zond {
namespace {

// It has been checked, so it must parse. The kernel's filter is one line of a file.
void check_accepted_condition(const std::string& text) noexcept {
  if (!text.empty() && contains(Condition::parse(text).to_kernel_filter(), "\n")) __builtin_trap();
}

void take_apart(const Probe& probe) {
  check_accepted_condition(probe.condition);
  for (const Value& value : probe.values) {
    const Operand operand = Operand::parse(value.expression);
    if (Operand::parse(operand.text()) != operand) __builtin_trap();
    ValueType::of(value.type);
  }
  if (probe.until) {
    check_accepted_condition(probe.until->condition);
    take_apart(probe.until->probe);
  }
  TracepointPattern::of(probe.where);
  Watchpoint::of(probe);
}

Command parse_words(std::vector<std::string> words) {
  words.insert(words.begin(), "zond");
  return parse_command_line(words);
}

#ifdef ZOND_HAS_PAGE
// Whatever the page sends, it must not come to name a command, a host or a file.
void ask_as_page(std::string_view way, const std::vector<std::string>& lines) {
  std::multimap<std::string, std::string> values;
  for (std::string_view line : lines) {
    const std::string_view name = take_until(line, '=');
    values.emplace(name, line);
  }
  const Parameters given(values);
  const auto settings =
      std::get<RunSettings>(parse_words(way == "form" ? CaptureForm(given).capturing("own", {})
                                                      : ViewQuestion(given.text("verb"), given).words("own", "own")));
  const auto is_own = [](const std::string& path) { return path.empty() || path == "own"; };
  if (!settings.question.command.empty() || settings.targets.is_remote() || !is_own(settings.input.path) ||
      !is_own(settings.save.path) || !settings.question.kernel_debug_files.empty())
    __builtin_trap();
}
#else
void ask_as_page(std::string_view /*way*/, const std::vector<std::string>& /*lines*/) {}
#endif

}  // namespace
}  // namespace zond

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace zond;
  std::string_view input = as_text(data, size);
  const std::string_view way = take_until(input, '\n');
  const std::vector<std::string_view> lines = split(input, '\n');
  try {
    if (way == "probe") take_apart(Probe::parse(input));
    // The parser itself reads the file of --hosts.
    if (way == "zond" && !contains(input, "--hosts")) parse_words({lines.begin(), lines.end()});
    if (way == "form" || way == "view") ask_as_page(way, {lines.begin(), lines.end()});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
