#include "output/hits/hit_writer.h"

#include "base/json_string.h"
#include "base/strings.h"
#include "decode/stack_record.h"
#include "output/hits/event_line.h"

namespace zond {

HitWriter::HitWriter(Output& output, const TraceInfo& info)
    : output_(output),
      info_(info),
      values_(info),
      prefix_(info),
      records_(output, "event",
               {"ts_ns", "cpu", "tid", "comm", "flags", "name", "fields", "duration_ns", "stack", "user_stack",
                "unfinished", "open_ns"}) {}

void HitWriter::on_hit(const Hit& hit) {
  if (hit.phase == Hit::Phase::entry && hit.site->probe != nullptr && hit.site->probe->is_silent) return;
  ++written_;
  output_.format() == Format::text ? write_text(hit) : write_record(hit);
}

void HitWriter::on_loss(const Loss& loss) {
  if (output_.format() == Format::text) put_loss_line(output_.text(), loss);
}

void HitWriter::put_frame(uint64_t address) {
  output_.text().put(" => ");
  values_.symbols().put_name(output_.text(), address);
  output_.text().put('\n');
}

void HitWriter::write_stack_record(const Event& event) {
  prefix_.put(output_.text(), event);
  output_.text().put(event.format->kind == EventKind::user_stack ? "<user stack trace>\n" : "<stack trace>\n");
  for_each_frame(event, [this](uint64_t address) { put_frame(address); });
  output_.flush_if_full();
}

void HitWriter::write_text(const Hit& hit) {
  TextBuffer& out = output_.text();
  prefix_.put(out, *hit.event);
  values_.put_text(out, hit);
  out.put('\n');
  if (hit.stack) {
    prefix_.put(out, *hit.event);
    out.put("<stack trace>\n");
    for (const uint64_t address : *hit.stack) put_frame(address);
  }
  if (hit.user_stack) {
    prefix_.put(out, *hit.event);
    out.put("<user stack trace>\n");
    for (std::string_view frames = *hit.user_stack; !frames.empty();) {
      out.put(" => ");
      out.put_printable(take_until(frames, '\n'));
      out.put('\n');
    }
  }
  output_.flush_if_full();
}

void HitWriter::write_record(const Hit& hit) {
  const Event& event = *hit.event;
  const auto flags = flag_letters(event);
  begin_with_origin(records_, info_, event.ts_ns, event.cpu, event.tid, info_.tasks.name(event.tid, event.ts_ns));
  nested_.clear();
  values_.put_json(nested_, hit);
  info_.has_flags ? records_.text({flags.data(), flags.size()}) : records_.null();
  records_.text(hit.site->name).nested(nested_.view());
  hit.phase == Hit::Phase::exit ? records_.number(hit.duration_ns) : records_.omit();
  if (hit.stack) {
    nested_.clear();
    nested_.put('[');
    for (const uint64_t address : *hit.stack) {
      if (nested_.size() > 1) nested_.put(',');
      frame_.clear();
      values_.symbols().put_name_and_offset(frame_, address);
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
  } else {
    records_.omit();
  }
  if (hit.unfinished) records_.text(name_of(*hit.unfinished)).number(hit.open_ns);
  records_.end();
}

}  // namespace zond
