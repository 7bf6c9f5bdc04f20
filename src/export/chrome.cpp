#include <fmt/core.h>
#include <fmt/format.h>

#include "export/exporter.h"
#include "output/call_values.h"

namespace zond {
namespace {

// The kernel's ids stay below this, so those from here on are free for what is no real process or thread.
constexpr int64_t kFirstFreeId = 1 << 22;

// Trace-event JSON has only threads to put slices on. A task's first track gets its id, and any other a made-up one.
class ChromeExporter final : public Exporter, private TimelineSink {
 public:
  explicit ChromeExporter(const ExportContext& context)
      : output_(context.output), json_(output_.text()), info_(context.info), values_(info_), timeline_(info_, *this) {
    json_.open('{').member("displayTimeUnit", "ns").key("traceEvents").open('[');
  }

  TraceSink& sink() override { return timeline_; }

  void finish(const TraceTotals& totals) override {
    json_.end_line().close(']').key("otherData").open('{').member("lost", totals.lost);
    json_.member("missed", totals.missed).member("unparsed", totals.unparsed).close('}').close('}').end_line();
  }

 private:
  static JsonWriter& put_microseconds(JsonWriter& json, uint64_t ns) {
    TextBuffer& out = json.begin_value();
    out.put_unsigned(ns / 1000);
    out.put('.');
    out.put_unsigned(ns % 1000, 3, '0');
    return json;
  }

  template <char Phase>
  JsonWriter& open_event(std::string_view name, const PaddedText& ids) {
    static const PaddedText opening(JsonWriter().open('{').member("ph", std::string(1, Phase)).text());
    output_.flush_if_full();
    return json_.break_line().raw(opening).member("name", name).raw(ids);
  }

  template <char Phase>
  JsonWriter& open_event(const TrackItem& item, uint64_t ts_ns) {
    put_microseconds(open_event<Phase>(item.name, ids_[item.track.index]).key("ts"), ts_ns);
    if (item.hit != nullptr) values_.put_details(json_.key("args"), *item.hit);
    if (item.values != nullptr) {
      call_values_.put_json(json_.key("args").open('{').key("fields"), *item.call, *item.values);
      json_.close('}');
    }
    return json_;
  }

  void write_name(std::string_view what, const PaddedText& ids, std::string_view name) {
    open_event<'M'>(what, ids).key("args").open('{').member("name", name).close('}').close('}');
  }

  void on_track(const Track& track) override {
    const bool has_task = track.tid > 0;
    const bool is_counter = track.kind == Track::Kind::counter;
    const bool is_first = has_task && (is_counter || threads_.insert(track.tid).second);
    const int64_t process = has_task ? track.process : kFirstFreeId;
    const PaddedText ids(
        JsonWriter().member("pid", process).member("tid", is_first ? track.tid : kFirstFreeId + track.index).text());
    ids_.emplace_back(JsonWriter().member("cat", track.kind_name()).raw(ids).text());
    if (processes_.insert(process).second) {
      const std::string_view name = info_.tasks.name(track.process, UINT64_MAX);
      write_name("process_name", ids, !has_task ? "CPUs" : name != "<...>" || is_counter ? name : track.owner);
    }
    if (is_counter) return;
    write_name("thread_name", ids, is_first ? track.owner : track.owner + " " + std::string(track.kind_name()));
  }

  void on_begin(const TrackItem& item, uint64_t ts_ns) override { open_event<'B'>(item, ts_ns).close('}'); }
  void on_finish(const TrackItem& item, uint64_t ts_ns) override { open_event<'E'>(item, ts_ns).close('}'); }

  void on_slice(const TrackItem& item, uint64_t from_ns, uint64_t to_ns, size_t /*depth*/) override {
    put_microseconds(open_event<'X'>(item, from_ns).key("dur"), to_ns - from_ns).close('}');
  }

  void on_instant(const TrackItem& item, uint64_t ts_ns) override {
    open_event<'i'>(item, ts_ns).member("s", "t").close('}');
  }

  void on_counter(const Track& track, uint64_t ts_ns, double value) override {
    open_event<'C'>({track, track.owner}, ts_ns).key("args").open('{');
    json_.key("value").raw(fmt::format("{}", value)).close('}').close('}');
  }

  void on_run(const TrackItem& item, Tid tid, uint64_t from_ns, uint64_t to_ns) override {
    on_slice({item.track, fmt::format("{}-{}", item.name, tid)}, from_ns, to_ns, 0);
  }

  Output& output_;
  JsonWriter json_;
  const TraceInfo& info_;
  HitValues values_;
  CallValues call_values_{info_};
  Timeline timeline_;
  std::vector<PaddedText> ids_;  // by track, as JSON members
  std::set<int64_t> processes_;
  std::set<Tid> threads_;
};

}  // namespace

std::unique_ptr<Exporter> make_chrome_exporter(const ExportContext& context) {
  return std::make_unique<ChromeExporter>(context);
}

}  // namespace zond
