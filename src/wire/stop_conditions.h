#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace zond::wire {

// It goes off when the file, having lacked the text, comes to hold it.
struct Alarm {
  std::string path;
  std::string text;
  bool is_delayed = false;  // the capture goes on for StopConditions::delay_ns
  void members(auto& visit) { visit(path, text, is_delayed); }
};

// What the agent watches for by itself during a capture, because the host would be too late.
struct StopConditions {
  std::vector<Alarm> alarms;
  uint64_t delay_ns = 0;
  uint64_t most_events_per_second = 0;  // 0 for no limit
  std::vector<std::string> statistics;  // the `stats` files that count those events
  std::vector<std::string> modules;     // to send the symbols of, as soon as they are loaded
  uint64_t module_symbols_offset = 0;   // a place in /proc/kallsyms just before the modules' lines
  void members(auto& visit) {
    visit(alarms, delay_ns, most_events_per_second, statistics, modules, module_symbols_offset);
  }
};

// The source of the Pages that bring a module's lines of /proc/kallsyms.
constexpr uint32_t kModuleSymbolsSource = UINT32_MAX;

}  // namespace zond::wire
