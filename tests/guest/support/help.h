// What the program's --help says that it has.
#pragma once

#include <stdexcept>

#include "base/strings.h"
#include "guest/support/process.h"

namespace zond {

// Of `zond --help`. It throws rather than find none.
inline Words verbs_in(std::string_view help) {
  constexpr std::string_view kHeading = "\nVerbs:\n";
  const size_t heading = help.find(kHeading);
  if (heading == help.npos) throw std::runtime_error("--help has no list of verbs");
  help.remove_prefix(heading + kHeading.size());
  Words verbs;
  for (const std::string_view line : split(help.substr(0, help.find("\n\n")), '\n'))
    verbs.emplace_back(split_words(line).at(0));
  return verbs;
}

// Of `zond VERB --help`: every name of every option, as "-d" and "--duration".
inline Words options_in(std::string_view help) {
  Words options;
  for (const std::string_view line : split(help, '\n')) {
    if (!line.starts_with("  -")) continue;
    for (const std::string_view name : split(split_words(line).at(0), ',')) options.emplace_back(name);
  }
  return options;
}

}  // namespace zond
