#pragma once

#include "analysis/hits/hit.h"
#include "output/hits/hit_values.h"

namespace zond {

// A hit's fields and stacks as JSON, for viewers that show such things beside an event. Each text lasts until the next.
class HitDetails {
 public:
  explicit HitDetails(const TraceInfo& info) : values_(info) {}

  std::string_view fields(const Hit& hit);

  // Innermost first: the kernel's frames, then the program's. Empty if it has neither.
  std::string_view stack(const Hit& hit);

  // One object with `cpu`, `fields` and, if there is one, `stack`.
  std::string_view all(const Hit& hit);

  HitValues& values() { return values_; }

 private:
  void put_stack(const Hit& hit);

  HitValues values_;
  TextBuffer json_;
  TextBuffer frame_;
};

}  // namespace zond
