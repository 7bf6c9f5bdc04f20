#pragma once

#include <string>
#include <utility>

#include "plan/plan.h"

namespace zond {

// What the parts of the planner share while they add their steps.
struct Planning {
  const Request& request;
  const Kernel& kernel;
  const Session& session;
  const Setbacks& setbacks;
  Plan& plan;
};

inline Action write(std::string path, std::string text = {}) {
  return {Action::Op::write, std::move(path), std::move(text)};
}

inline Action append(std::string path, std::string text) {
  return {Action::Op::append, std::move(path), std::move(text)};
}

// Changes a setting that is not ours, and puts the old value back unless someone else has changed it since.
inline void borrow(Plan& plan, const std::string& path, std::string value, std::string_view old_value) {
  plan.add(write(path, std::move(value)), {write(path, std::string(old_value))});
  plan.last().step.is_borrowed = true;
}

inline void claim(Plan& plan, const char* thing) { plan.add({Action::Op::claim, thing}); }

}  // namespace zond
