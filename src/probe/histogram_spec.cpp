#include "probe/histogram_spec.h"

#include "base/strings.h"

namespace zond {

KeySource source_of_key(std::string_view name) {
  using enum KeySource;
  static constexpr std::pair<std::string_view, KeySource> kNames[] = {
      {"comm", comm},      {"common_comm", comm}, {"pid", pid},           {"tid", tid},
      {"common_pid", tid}, {"cpu", cpu},          {"common_cpu", cpu},    {"caller", caller},
      {"stack", stack},    {"probe", probe},      {"duration", duration}, {"user_stack", user_stack}};
  for (const auto& [known, source] : kNames) {
    if (known == name) return source;
  }
  return field;
}

std::vector<std::string> HistogramSpec::names() const {
  std::vector<std::string> all = keys;
  all.insert(all.end(), sums.begin(), sums.end());
  if (!of.empty()) all.push_back(of);
  return all;
}

bool HistogramSpec::uses(std::string_view name) const {
  return of == name || includes(keys, name) || includes(sums, name);
}

}  // namespace zond
