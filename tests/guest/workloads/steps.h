#pragma once

#include <string>
#include <string_view>

// Each argument is a step NAME=ARGUMENT, such as `cpu=1 getppid=1000`.
inline void take_steps(int argc, char** argv, void (*take)(std::string_view name, const std::string& argument)) {
  for (int i = 1; i < argc; ++i) {
    const std::string_view step = argv[i];
    const size_t equals = step.find('=');
    take(step.substr(0, equals), std::string(step.substr(equals + 1)));
  }
}
