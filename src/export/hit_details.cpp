#include "export/hit_details.h"

#include <utility>

#include "base/json_string.h"
#include "base/strings.h"

namespace zond {

std::string_view HitDetails::fields(const Hit& hit) {
  json_.clear();
  values_.put_json(json_, hit);
  return json_.view();
}

void HitDetails::put_stack(const Hit& hit) {
  json_.put('[');
  std::string_view separator;
  const auto put_frame = [&](std::string_view frame) {
    json_.put(std::exchange(separator, ","));
    put_json_string(json_, frame);
  };
  for (const uint64_t address : hit.stack.value_or(std::span<const uint64_t>())) {
    frame_.clear();
    values_.symbols().put_name_and_offset(frame_, address);
    put_frame(frame_.view());
  }
  for (const std::string_view frame : split(hit.user_stack.value_or(""), '\n')) put_frame(frame);
  json_.put(']');
}

std::string_view HitDetails::stack(const Hit& hit) {
  json_.clear();
  if (hit.stack || hit.user_stack) put_stack(hit);
  return json_.view();
}

std::string_view HitDetails::all(const Hit& hit) {
  json_.clear();
  json_.put(R"({"cpu":)");
  json_.put_unsigned(hit.event->cpu);
  json_.put(R"(,"fields":)");
  values_.put_json(json_, hit);
  if (hit.stack || hit.user_stack) {
    json_.put(R"(,"stack":)");
    put_stack(hit);
  }
  if (hit.unfinished) {
    json_.put(R"(,"unfinished":)");
    put_json_string(json_, name_of(*hit.unfinished));
  }
  json_.put('}');
  return json_.view();
}

}  // namespace zond
