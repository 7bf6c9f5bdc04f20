#include "cli/option_values.h"

#include "base/units.h"
#include "probe/function_pattern.h"

namespace zond {
namespace {

[[noreturn]] void reject_value(const std::string& text, const std::string& expected) {
  throw UsageError("expected " + expected + ", not '" + text + "'");
}

}  // namespace

uint64_t duration_value(const std::string& text) {
  const uint64_t ns = parse_duration(text).value_or(0);
  if (ns == 0) reject_value(text, "a time above zero, such as 4, 250ms or 2m");
  return ns;
}

uint64_t interval_value(const std::string& text) {
  const uint64_t ns = duration_value(text);
  if (ns < 10 * kMillisecond) throw UsageError("the shortest interval is 10ms");
  return ns;
}

Input::Time time_value(std::string_view text) {
  const std::string typed(text);
  const bool is_relative = take_prefix(text, "+");
  const std::optional<uint64_t> ns = parse_duration(text);
  const std::optional<uint64_t> ticks = parse_number(text);
  if (!ns && !ticks) {
    throw UsageError(
        "expected a time as the lines show it, such as 33.967264, or one after the first event, such as +250ms, not '" +
        typed + "'");
  }
  const size_t point = text.find('.');
  return {ns.value_or(UINT64_MAX), is_relative,
          !is_relative && point != text.npos && text.size() - point == 7 && is_digit(text.back()), ticks};
}

std::string module_value(std::string_view text) {
  std::string_view file = base_name(text);
  for (const std::string_view suffix : {".xz", ".zst", ".gz", ".ko"}) {
    if (file.ends_with(suffix)) file.remove_suffix(suffix.size());
  }
  std::string name = module_name(file);
  if (name.empty() || !std::ranges::all_of(name, is_identifier_char))
    reject_value(std::string(text), "a module's name or the path of its .ko");
  return name;
}

uint64_t threshold_value(const std::string& text) {
  const auto ns = text == "0" ? 0 : parse_duration(text, 0);
  if (!ns) reject_value(text, "a time with its unit, such as 500us or 1ms");
  return *ns;
}

std::string field_name_value(std::string_view text) {
  if (!is_identifier(text)) throw UsageError("expected the name of a field, not '" + std::string(text) + "'");
  return std::string(text);
}

uint32_t sample_rate_value(const std::string& text) {
  const uint32_t rate = positive_value(text);
  if (rate > Sampler::kHighestRate) throw UsageError("the most is " + std::to_string(Sampler::kHighestRate));
  return rate;
}

uint64_t size_value(const std::string& text) {
  const uint64_t bytes = parse_size(text, kKibibyte).value_or(0);
  if (bytes == 0) reject_value(text, "a size, such as 64K or 8M");
  return bytes;
}

uint32_t positive_value(const std::string& text) {
  const uint32_t number = parse_number<uint32_t>(text).value_or(0);
  if (number == 0) reject_value(text, "a whole number above zero");
  return number;
}

// Spaces separate too, as in the output of pidof and pgrep.
void add_id_values(const std::string& text, std::vector<int32_t>& ids) {
  std::string spaced = text;
  std::ranges::replace(spaced, ',', ' ');
  if (trim(spaced).empty()) reject_value(text, "ids, such as 917 or 917,1204");
  for (const std::string_view word : split_words(spaced)) {
    const int32_t id = parse_number<int32_t>(word).value_or(0);
    if (id <= 0) reject_value(text, "ids, such as 917 or 917,1204");
    ids.push_back(id);
  }
}

void add_cpu_values(const std::string& text, std::vector<uint32_t>& cpus) {
  const auto listed = parse_cpu_list(text);
  if (!listed) reject_value(text, "a list of CPUs, such as 0,2-3");
  cpus.insert(cpus.end(), listed->begin(), listed->end());
  std::sort(cpus.begin(), cpus.end());
}

void declare_targets(Options& options, Targets& targets) {
  options.group("Where");
  options.value(
      "--on", "[USER@]HOST", [&](auto& text) { targets.add({text}); },
      "Another machine, over ssh; repeat it for several");
  options.value(
      "--hosts", "FILE", [&](auto& text) { targets.add_list(text); }, "Several machines: a [USER@]HOST on each line");
  options.value(
      "--ssh-option", "OPTION", [&](auto& text) { targets.add_ssh_option(text); },
      "For ssh: Port=2222, ProxyJump=gate, '-i KEY'");
  options.value(
      "--via", "COMMAND",
      [&](auto& text) {
        targets.add({text, true});
      },
      "Another machine, through a command that runs a shell there");
  options.value(
      "--sysroot", "DIR", [&](auto& text) { targets.set_sysroot(text); },
      "Unstripped copies of the target's binaries, matched by build id");
}

void FormatOptions::declare(Options& options) {
  options.flag("--json", json_, "Print JSON Lines");
  options.flag("--csv", csv_, "Print CSV");
}

Format FormatOptions::format() const {
  if (json_ && csv_) throw UsageError("give --json or --csv, not both");
  return json_ ? Format::json : csv_ ? Format::csv : Format::text;
}

}  // namespace zond
