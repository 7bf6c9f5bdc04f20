#pragma once

#include <string>

#include "recording/text/event_layouts.h"

namespace zond {

constexpr size_t kMostTextFields = 64;

// Finds the fields in the texts of one kind of event: by its layout, or as `a=1 b=two words`, `a: 1, b: 2`,
// `dev 8,1 ino 12`, or the arguments of a function or a system call. Each value is a part of the text.
class FieldSplitter {
 public:
  explicit FieldSplitter(std::string_view event);

  // The text is all that follows the line's head.
  void split(std::string_view text, std::vector<PrintedValue>& fields) const;

 private:
  std::string event_;
  std::span<const EventLayout> layouts_;
};

// Only those that are written as `name=value`.
void split_assignments(std::string_view text, std::vector<PrintedValue>& fields);

}  // namespace zond
