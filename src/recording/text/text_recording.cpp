#include "recording/text/text_recording.h"

#include "base/error.h"
#include "base/units.h"
#include "recording/text/line_feeder.h"
#include "recording/text/text_survey.h"

namespace zond {
namespace {

// The second reading: it makes a record of each event, in the formats that the survey made up.
class TextEncoder final : public TextHandler {
 public:
  TextEncoder(const TextSchema& schema, const TraceInfo& info, EventSink& sink, const TimeRange& range)
      : schema_(schema), info_(info), sink_(sink), range_(range) {}

  const TraceTotals& totals() const { return totals_; }
  bool has_passed_range() const { return has_passed_range_; }

  void on_event(const LineHead& head, std::string_view name, std::string_view text) override {
    uint32_t number = schema_.events.find(name);
    if (number == NameIndex::kMissing) number = schema_.events.find(kUnnamedTextEvent);
    const EventFormat* format = info_.formats.find(TextSchema::kFirstEvent + uint64_t{number});
    if (format == nullptr) return;

    const size_t text_offset = TextSchema::kFieldsOffset + 8 * format->fields.size();
    std::memset(record_.get(), 0, text_offset);
    const auto location_of = [&](std::string_view part) {
      return static_cast<uint32_t>(part.size() << 16 | (text_offset + (part.data() - text.data())));
    };
    store(&record_[TextSchema::kTextOffset], location_of(text));
    if (!format->fields.empty()) {
      split_text_fields(name, text, fields_);
      size_t expected = 0;
      for (const TextField& found : fields_) {
        const bool is_next = expected < format->fields.size() && format->fields[expected].name == found.name;
        const Field* field = is_next ? &format->fields[expected++] : find_field(format->fields, found.name);
        if (field == nullptr || (record_[field->presence_offset] & field->presence_mask) != 0) continue;
        record_[field->presence_offset] |= static_cast<char>(field->presence_mask);
        if (field->shape == Field::Shape::string) {
          store(&record_[field->offset], location_of(found.value));
        } else {
          store(&record_[field->offset], found.number.value_or(0));
        }
      }
    }
    deliver(head, format->id, text_offset + text.copy(&record_[text_offset], text.size()));
  }

  void on_function(const LineHead& head, std::string_view function, std::string_view caller) override {
    deliver(head, TextSchema::kFunction, put_words({address_of(function), address_of(caller)}));
  }

  void on_call(const LineHead& head, std::string_view function, uint32_t depth) override {
    deliver(head, TextSchema::kCall, put_words({address_of(function), first_half(depth)}));
  }

  void on_return(const LineHead& head, const TextReturn& call) override {
    const uint64_t returned_ns = call.called_ns + call.duration_ns.value_or(0);
    deliver(head, TextSchema::kReturn,
            put_words({address_of(call.function), first_half(call.depth), call.called_ns, returned_ns,
                       call.value.value_or(0)}) -
                (call.value ? 0 : 8));
  }

  void on_message(const LineHead& head, EventKind kind, std::string_view function, std::string_view text) override {
    const bool is_marker = kind == EventKind::marker;
    const size_t start = is_marker ? put_words({address_of(function)}) : put_words({address_of(function), 0});
    deliver(head, is_marker ? TextSchema::kMarker : TextSchema::kPrintk,
            start + text.copy(&record_[start], text.size()));
  }

  void on_stack(const LineHead& head, bool is_user, const std::vector<std::string>& frames) override {
    size_t size = put_words({first_half(frames.size())});
    for (const std::string& frame : frames) store(&record_[std::exchange(size, size + 8)], address_of(frame));
    deliver(head, is_user ? TextSchema::kUserStack : TextSchema::kKernelStack, size);
  }

  void on_loss(const Loss& loss) override {
    if (loss.until_ns < range_.from_ns || loss.from_ns > range_.to_ns) return;
    totals_.lost += loss.count.value_or(0);
    sink_.on_loss(loss);
  }

 private:
  uint64_t address_of(std::string_view function) const {
    return TextSchema::address_of(schema_.functions.find(function));
  }

  // A word whose first four bytes hold the value.
  static uint64_t first_half(uint32_t value) { return needs_swap(true) ? value : uint64_t{value} << 32; }

  size_t put_words(std::initializer_list<uint64_t> words) {
    std::memcpy(&record_[TextSchema::kCommonSize], words.begin(), 8 * words.size());
    return TextSchema::kCommonSize + 8 * words.size();
  }

  void deliver(const LineHead& head, uint16_t id, size_t size) {
    has_passed_range_ = head.ts_ns > range_.to_ns;
    if (has_passed_range_ || head.ts_ns < range_.from_ns) return;
    Event event{.ts_ns = head.ts_ns,
                .format = info_.formats.find(id),
                .data = {record_.get(), size},
                .cpu = head.cpu,
                .tid = head.tid.value_or(unknown_tid(head.cpu)),
                .flags = head.flags,
                .preempt_count = head.preempt_count};
    if (!head.instance.empty() && schema_.instances.find(head.instance) != NameIndex::kMissing)
      event.instance = schema_.instances.find(head.instance);
    store(record_.get(), id);
    store(&record_[2], event.flags);
    store(&record_[3], event.preempt_count);
    store(&record_[4], event.tid);
    if (event.format != nullptr && event.cpu < info_.cpu_count) sink_.on_event(event);  // Else the file has changed.
  }

  const TextSchema& schema_;
  const TraceInfo& info_;
  EventSink& sink_;
  TimeRange range_;
  TraceTotals totals_;
  bool has_passed_range_ = false;
  std::vector<TextField> fields_;
  std::unique_ptr<char[]> record_ = std::make_unique<char[]>(64 * kKibibyte);
};

class TextRecording final : public Recording {
 public:
  TextRecording(InputFile file, const OpenOptions& options) : file_(std::move(file)) {
    schema_.has_fields = options.needs_fields;
    TextRemarks remarks = survey();
    if (remarks.bare_lines != 0 && foresight_.has_certain_lines) {
      // What looked like a graph without columns was prose after all.
      schema_ = {.has_fields = options.needs_fields};
      info_ = {};
      remarks = survey();
    }
    if (!span_ && !remarks.has_header && remarks.profile_tables.empty()) {
      throw Error(file_.name() + " is neither a trace.dat nor ftrace text",
                  "none of its lines has the layout of the kernel's `trace` file or of `trace-cmd report`");
    }
    facts_.format = "ftrace text";
    facts_.file_size = file_.size();
    facts_.totals = {.lost = remarks.overwritten, .unparsed = remarks.unparsed};
    facts_.profile_tables = std::move(remarks.profile_tables);
    if (remarks.unparsed != 0)
      facts_.first_unparsed = "line " + std::to_string(remarks.first_unparsed_line) + ": " + remarks.first_unparsed;
  }

  ReadResult read(EventSink& sink, const TimeRange& range) const override {
    const auto later = std::partition_point(landmarks_.begin() + 1, landmarks_.end(),
                                            [&](const Landmark& mark) { return mark.latest_ns < range.from_ns; });
    TextEncoder encoder(schema_, info_, sink, range);
    TextParser parser(encoder, foresight_);
    LineFeeder feeder(file_, (later - 1)->offset, parser);
    while (feeder.feed_block() && !(is_in_time_order_ && encoder.has_passed_range())) continue;
    parser.finish();
    sink.on_end();
    const uint64_t lost = std::max(encoder.totals().lost, range.is_everything() ? facts_.totals.lost : 0);
    return {{.lost = lost, .unparsed = facts_.totals.unparsed}, file_.damage()};
  }

  std::optional<TimeRange> span() const override { return span_; }

 private:
  // A place where reading can start, and the latest time before it.
  struct Landmark {
    uint64_t offset = 0;
    uint64_t latest_ns = 0;
  };

  TextRemarks survey() {
    TextSurvey survey(schema_, info_);
    TextParser parser(survey, foresight_);
    LineFeeder feeder(file_, 0, parser);
    landmarks_ = {{}};
    while (feeder.feed_block()) {
      if (!feeder.is_at_line_start() || !parser.is_between_events()) continue;
      landmarks_.push_back({feeder.offset(), survey.span().value_or(TimeRange{0, 0}).to_ns});
    }
    parser.finish();
    survey.finish(parser.remarks());
    foresight_ = parser.remarks().foresight;
    span_ = survey.span();
    is_in_time_order_ = survey.is_in_time_order();
    return std::move(parser.remarks());
  }

  InputFile file_;
  TextSchema schema_;
  TextForesight foresight_;
  std::vector<Landmark> landmarks_;
  std::optional<TimeRange> span_;
  bool is_in_time_order_ = true;
};

}  // namespace

std::unique_ptr<Recording> open_ftrace_text(InputFile file, const OpenOptions& options) {
  return std::make_unique<TextRecording>(std::move(file), options);
}

}  // namespace zond
