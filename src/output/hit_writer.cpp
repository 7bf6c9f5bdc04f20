#include "output/hit_writer.h"

#include "base/strings.h"
#include "output/event_line.h"
#include "output/json.h"

namespace zond {

HitWriter::HitWriter(Output& output, const TraceInfo& info)
    : output_(output),
      info_(info),
      values_(info),
      records_(output, "event",
               {"ts_ns", "cpu", "tid", "comm", "flags", "name", "fields", "duration_ns", "stack", "user_stack"}) {}

void HitWriter::on_hit(const Hit& hit) {
  if (hit.phase == Hit::Phase::entry && hit.site->probe != nullptr && hit.site->probe->is_silent) return;
  ++written_;
  const std::string_view task_name = info_.tasks.name(hit.event->tid, hit.event->ts_ns);
  output_.format() == Format::text ? write_text(hit, task_name) : write_record(hit, task_name);
}

void HitWriter::on_loss(const Loss& loss) {
  if (output_.format() == Format::text) put_loss_line(output_.text(), loss);
}

void HitWriter::write_text(const Hit& hit, std::string_view task_name) {
  TextBuffer& out = output_.text();
  put_line_prefix(out, *hit.event, task_name);
  values_.put_text(out, hit);
  out.put('\n');
  if (hit.stack) {
    put_line_prefix(out, *hit.event, task_name);
    out.put("<stack trace>\n");
    for (const uint64_t address : *hit.stack) {
      out.put(" => ");
      info_.symbols.put_name(out, address);
      out.put('\n');
    }
  }
  if (hit.user_stack) {
    put_line_prefix(out, *hit.event, task_name);
    out.put("<user stack trace>\n");
    for (std::string_view frames = *hit.user_stack; !frames.empty();) {
      out.put(" => ");
      out.put_printable(take_until(frames, '\n'));
      out.put('\n');
    }
  }
  output_.flush_if_full();
}

void HitWriter::write_record(const Hit& hit, std::string_view task_name) {
  const Event& event = *hit.event;
  const auto flags = flag_letters(event);
  records_.begin().number(event.ts_ns).number(event.cpu).number(event.tid);
  task_name == "<...>" ? records_.null() : records_.text(task_name);
  nested_.clear();
  values_.put_json(nested_, hit);
  records_.text({flags.data(), flags.size()}).text(hit.site->name).nested(nested_.view());
  hit.phase == Hit::Phase::exit ? records_.number(hit.duration_ns) : records_.omit();
  if (hit.stack) {
    nested_.clear();
    nested_.put('[');
    for (const uint64_t address : *hit.stack) {
      if (nested_.size() > 1) nested_.put(',');
      frame_.clear();
      info_.symbols.put_name_and_offset(frame_, address);
      put_json_string(nested_, frame_.view());
    }
    nested_.put(']');
    records_.nested(nested_.view());
  } else {
    records_.omit();
  }
  if (hit.user_stack) {
    nested_.clear();
    nested_.put('[');
    for (std::string_view frames = *hit.user_stack; !frames.empty();) {
      if (nested_.size() > 1) nested_.put(',');
      put_json_string(nested_, take_until(frames, '\n'));
    }
    nested_.put(']');
    records_.nested(nested_.view());
  }
  records_.end();
}

}  // namespace zond
