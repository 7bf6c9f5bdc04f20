#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "decode/trace_info.h"
#include "output/output.h"
#include "plan/request.h"

namespace zond {

class Capture;

// A verb's analysis together with its output: events go in, and results come out.
class View {
 public:
  virtual ~View() = default;

  virtual EventSink& sink() = 0;

  // The capture has stopped, and what it set up is about to be undone.
  virtual void before_tear_down() {}

  // For the summary line.
  virtual uint64_t event_count() const = 0;

  // Names, and probes as typed.
  virtual std::set<std::string> what_was_hit() const = 0;
};

struct ViewContext {
  Output& output;
  const TraceInfo& info;
  const Request& request;
  Capture* capture = nullptr;  // null for a recording
};

using MakeView = std::function<std::unique_ptr<View>(const ViewContext&)>;

}  // namespace zond
