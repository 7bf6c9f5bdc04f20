#include "cli/tracer_view.h"

#include "base/error.h"
#include "base/strings.h"
#include "decode/attachments.h"
#include "output/hits/event_line.h"
#include "output/json_text.h"
#include "output/record_writer.h"
#include "recording/text/text_line.h"

namespace zond {
namespace {

class TracerView : public View, private EventSink {
 public:
  explicit TracerView(const ViewContext& context)
      : output_(context.output), info_(context.info), tracer_(context.request.tracer) {}

  EventSink& sink() override { return *this; }
  bool prints_as_it_goes() const override { return false; }
  uint64_t event_count() const override { return lines_; }
  std::set<std::string> what_was_hit() const override { return {}; }

 private:
  void on_event(const Event& /*event*/) override {}

  void on_end() override {
    RecordWriter records(output_, "event", {"ts_ns", "cpu", "tid", "comm", "flags", "name", "fields"});
    for (const std::string_view line : split(find_attachment(info_, kTracerTextAttachment), '\n')) {
      const bool is_comment = line.starts_with('#');
      lines_ += is_comment ? 0 : 1;
      if (output_.format() == Format::text) {
        output_.text().put_printable(line);
        output_.text().put('\n');
        output_.flush_if_full();
      } else if (!is_comment) {
        write_record(records, line);
      }
    }
    output_.flush();
    if (lines_ == 0) tell_user("the " + tracer_ + " tracer recorded nothing");
  }

  void write_record(RecordWriter& records, std::string_view line) const {
    LineHead head;
    const std::optional<std::string_view> text = parse_event_line(line, head);
    records.begin();
    if (text) {
      const auto flags = flag_letters({.flags = head.flags, .preempt_count = head.preempt_count});
      records.number(head.ts_ns).number(head.cpu).number(head.tid).text(head.comm);
      head.has_flags ? records.text({flags.data(), flags.size()}) : records.null();
    } else {
      records.null().null().null().null().null();
    }
    records.text(tracer_).nested("{\"text\":" + json_string(trim(text.value_or(line))) + "}").end();
  }

  Output& output_;
  const TraceInfo& info_;
  std::string tracer_;
  uint64_t lines_ = 0;
};

}  // namespace

void ask_for_tracer(CaptureOptions& options, const std::string& name, const std::string& verb) {
  Request& request = options.request;
  const Scope& scope = request.scope;
  if (!is_identifier(name)) throw UsageError("expected the name of a tracer, such as wakeup_rt, not '" + name + "'");
  if (!options.probes.empty() || !request.filter.empty() || request.returns || request.stack || request.user_stack)
    throw UsageError(verb + " takes no probes, conditions, returns or stacks: the tracer decides what it records");
  if (scope.narrows_by_id() || !scope.names.empty() || !scope.cgroup.empty())
    throw UsageError(verb + " watches whole CPUs, and cannot be narrowed to some tasks");
  request.tracer = name;
  request.sees_every_task = true;
  options.all = options.input.path.empty();
}

std::unique_ptr<View> make_tracer_view(const ViewContext& context) { return std::make_unique<TracerView>(context); }

}  // namespace zond
