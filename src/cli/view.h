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
class Recording;

// A verb's analysis together with its output: events go in, and results come out.
class View {
 public:
  virtual ~View() = default;

  virtual EventSink& sink() = 0;

  // The capture has stopped, and what it set up is about to be undone.
  virtual void before_tear_down() {}

  // Finishes what other threads are doing with the events so far, so that the TraceInfo may change.
  virtual void catch_up() {}

  // If not, a terminal has room for a line of progress.
  virtual bool prints_as_it_goes() const { return true; }

  // The capture only prepares another, which will have the summary.
  virtual bool is_rehearsal() const { return false; }

  // For the summary line.
  virtual uint64_t event_count() const = 0;

  // Names, and probes as typed.
  virtual std::set<std::string> what_was_hit() const = 0;
};

struct ViewContext {
  Output& output;
  const TraceInfo& info;
  const Request& request;
  Capture* capture = nullptr;  // one of these two is null
  const Recording* recording = nullptr;
};

using MakeView = std::function<std::unique_ptr<View>(const ViewContext&)>;

}  // namespace zond
