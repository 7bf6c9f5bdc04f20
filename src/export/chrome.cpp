#include <fmt/core.h>

#include <set>
#include <utility>

#include "base/json_string.h"
#include "export/exporter.h"
#include "export/hit_details.h"

namespace zond {
namespace {

// The kernel's ids stay below this, so those from here on are free for what is no real process or thread.
constexpr int64_t kFirstFreeId = 1 << 22;

// Trace-event JSON has only threads to put slices on. A task's first track gets its id, and any other a made-up one.
class ChromeExporter final : public Exporter, private TimelineSink {
 public:
  explicit ChromeExporter(const ExportContext& context)
      : output_(context.output),
        out_(output_.text()),
        info_(context.recording.info()),
        details_(info_),
        timeline_(info_, *this) {
    out_.put(R"({"displayTimeUnit":"ns","traceEvents":[)");
  }

  TraceSink& sink() override { return timeline_; }

  void finish(const TraceTotals& totals) override {
    out_.put(fmt::format("\n],\"otherData\":{{\"lost\":{},\"missed\":{},\"unparsed\":{}}}}}\n", totals.lost,
                         totals.missed, totals.unparsed));
  }

 private:
  void put_microseconds(uint64_t ns) {
    out_.put_unsigned(ns / 1000);
    out_.put('.');
    out_.put_unsigned(ns % 1000, 3, '0');
  }

  void open_event(char phase, std::string_view name, std::string_view ids) {
    output_.flush_if_full();
    out_.put(std::exchange(separator_, ",\n"));
    out_.put(R"({"ph":")");
    out_.put(phase);
    out_.put(R"(","name":)");
    put_json_string(out_, name);
    out_.put(ids);
  }

  void open_event(char phase, const TrackItem& item, uint64_t ts_ns) {
    open_event(phase, item.name, ids_[item.track.index]);
    out_.put(R"(,"ts":)");
    put_microseconds(ts_ns);
    if (item.hit == nullptr) return;
    out_.put(R"(,"args":)");
    out_.put(details_.all(*item.hit));
  }

  void write_name(std::string_view what, std::string_view ids, std::string_view name) {
    open_event('M', what, ids);
    out_.put(R"(,"args":{"name":)");
    put_json_string(out_, name);
    out_.put("}}");
  }

  void on_track(const Track& track) override {
    const bool has_task = track.tid > 0;
    const bool is_counter = track.kind == Track::Kind::counter;
    const bool is_first = has_task && (is_counter || threads_.insert(track.tid).second);
    const int64_t process = has_task ? track.process : kFirstFreeId;
    const std::string ids =
        fmt::format(R"(,"pid":{},"tid":{})", process, is_first ? track.tid : kFirstFreeId + track.index);
    ids_.push_back(fmt::format(R"(,"cat":"{}"{})", track.kind_name(), ids));
    if (processes_.insert(process).second) {
      const std::string_view name = info_.tasks.name(track.process, UINT64_MAX);
      write_name("process_name", ids, !has_task ? "CPUs" : name != "<...>" || is_counter ? name : track.owner);
    }
    if (is_counter) return;
    write_name("thread_name", ids, is_first ? track.owner : track.owner + " " + std::string(track.kind_name()));
  }

  void on_begin(const TrackItem& item, uint64_t ts_ns) override {
    open_event('B', item, ts_ns);
    out_.put('}');
  }

  void on_finish(const TrackItem& item, uint64_t ts_ns) override {
    open_event('E', item, ts_ns);
    out_.put('}');
  }

  void on_slice(const TrackItem& item, uint64_t from_ns, uint64_t to_ns, size_t /*depth*/) override {
    open_event('X', item, from_ns);
    out_.put(R"(,"dur":)");
    put_microseconds(to_ns - from_ns);
    out_.put('}');
  }

  void on_instant(const TrackItem& item, uint64_t ts_ns) override {
    open_event('i', item, ts_ns);
    out_.put(R"(,"s":"t"})");
  }

  void on_counter(const Track& track, uint64_t ts_ns, double value) override {
    open_event('C', {track, track.owner}, ts_ns);
    out_.put(fmt::format(R"(,"args":{{"value":{}}}}})", value));
  }

  void on_run(const TrackItem& item, Tid tid, uint64_t from_ns, uint64_t to_ns) override {
    on_slice({item.track, fmt::format("{}-{}", item.name, tid)}, from_ns, to_ns, 0);
  }

  Output& output_;
  TextBuffer& out_;
  const TraceInfo& info_;
  HitDetails details_;
  Timeline timeline_;
  std::vector<std::string> ids_;  // by track, as JSON members
  std::set<int64_t> processes_;
  std::set<Tid> threads_;
  std::string_view separator_ = "\n";
};

}  // namespace

std::unique_ptr<Exporter> make_chrome_exporter(const ExportContext& context) {
  return std::make_unique<ChromeExporter>(context);
}

}  // namespace zond
