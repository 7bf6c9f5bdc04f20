#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "base/unicode.h"
#include "export/exporter.h"
#include "output/call_values.h"
#include "symbols/values/types.h"

namespace zond {
namespace {

using Message = protozero::pbf_writer;

// The field numbers of Perfetto's schema, a struct for each message.
struct TraceProto {
  enum { packet = 1 };
};
struct PacketProto {
  enum { ftrace_events = 1, timestamp = 8, sequence_id = 10, track_event = 11, sequence_flags = 13 };
  enum { system_info = 45, track_descriptor = 60 };
};
struct SystemInfoProto {
  enum { utsname = 1 };
};
struct UtsnameProto {
  enum { sysname = 1, release = 3, machine = 4 };
};
struct TrackProto {
  enum { uuid = 1, name = 2, process = 3, thread = 4, parent_uuid = 5, counter = 8 };
};
struct TaskProto {  // ProcessDescriptor and ThreadDescriptor
  enum { pid = 1, tid = 2, thread_name = 5, process_name = 6 };
};
struct TrackEventProto {
  enum { annotations = 4, type = 9, track_uuid = 11, name = 23, counter_value = 30, double_counter_value = 44 };
  enum Type { slice_begin = 1, slice_end = 2, instant = 3, counter = 4 };
};
struct AnnotationProto {
  enum { int_value = 4, string_value = 6, json_value = 9, name = 10 };
};
struct BundleProto {
  enum { cpu = 1, event = 2 };
};
struct FtraceProto {
  enum { timestamp = 1, pid = 2, sched_switch = 4, sched_wakeup = 17, sched_waking = 20 };
};
struct SwitchProto {
  enum { prev_comm = 1, prev_pid = 2, prev_prio = 3, prev_state = 4, next_comm = 5, next_pid = 6, next_prio = 7 };
};
struct WakingProto {
  enum { comm = 1, pid = 2, prio = 3, target_cpu = 5 };
};

constexpr uint32_t kIncrementalStateCleared = 1;

// Scheduling goes in as the kernel's own events, of which Perfetto makes its CPU tracks and thread states. All else is
// track events.
class PerfettoExporter final : public Exporter, private TimelineSink {
 public:
  explicit PerfettoExporter(const ExportContext& context)
      : output_(context.output), info_(context.info), values_(info_), timeline_(info_, *this) {
    write_packet([&](Message& packet) {
      packet.add_uint32(PacketProto::sequence_flags, kIncrementalStateCleared);
      if (info_.release.empty()) return;
      // The bits of a task's state depend on the release.
      Message system(packet, PacketProto::system_info);
      Message names(system, SystemInfoProto::utsname);
      names.add_string(UtsnameProto::sysname, "Linux");
      names.add_string(UtsnameProto::release, plain_text(info_.release));
      names.add_string(UtsnameProto::machine, plain_text(info_.machine));
    });
  }

  TraceSink& sink() override { return timeline_; }

 private:
  static uint64_t uuid_of(const Track& track) { return uint64_t{track.index} + 1; }
  static uint64_t process_uuid(Tid process) { return (uint64_t{1} << 32) + process; }
  static uint64_t thread_uuid(Tid tid) { return (uint64_t{2} << 32) + tid; }

  void write_packet(auto fill) {
    bytes_.clear();
    {
      Message trace(bytes_);
      Message packet(trace, TraceProto::packet);
      packet.add_uint32(PacketProto::sequence_id, 1);
      fill(packet);
    }
    output_.text().put(bytes_);
    output_.flush_if_full();
  }

  void describe(uint64_t uuid, auto fill) {
    write_packet([&](Message& packet) {
      Message descriptor(packet, PacketProto::track_descriptor);
      descriptor.add_uint64(TrackProto::uuid, uuid);
      fill(descriptor);
    });
  }

  void write_event(const Track& track, TrackEventProto::Type type, uint64_t ts_ns, auto fill) {
    write_packet([&](Message& packet) {
      packet.add_uint64(PacketProto::timestamp, ts_ns);
      Message event(packet, PacketProto::track_event);
      event.add_enum(TrackEventProto::type, type);
      event.add_uint64(TrackEventProto::track_uuid, uuid_of(track));
      fill(event);
    });
  }

  void write_kernel_event(const Event& event, uint32_t field, auto fill) {
    write_packet([&](Message& packet) {
      Message bundle(packet, PacketProto::ftrace_events);
      bundle.add_uint32(BundleProto::cpu, event.cpu);
      Message record(bundle, BundleProto::event);
      record.add_uint64(FtraceProto::timestamp, event.ts_ns);
      record.add_uint32(FtraceProto::pid, std::max(event.tid, 0));
      Message body(record, field);
      fill(body);
    });
  }

  void describe_owner(const Track& track) {
    if (described_.insert(process_uuid(track.process)).second) {
      describe(process_uuid(track.process), [&](Message& descriptor) {
        Message process(descriptor, TrackProto::process);
        process.add_int32(TaskProto::pid, track.process);
        if (info_.tasks.find(track.process, UINT64_MAX) == nullptr) return;
        process.add_string(TaskProto::process_name, plain_text(info_.tasks.name(track.process, UINT64_MAX)));
      });
    }
    if (track.kind == Track::Kind::counter || !described_.insert(thread_uuid(track.tid)).second) return;
    describe(thread_uuid(track.tid), [&](Message& descriptor) {
      Message thread(descriptor, TrackProto::thread);
      thread.add_int32(TaskProto::pid, track.process);
      thread.add_int32(TaskProto::tid, track.tid);
      thread.add_string(TaskProto::thread_name, plain_text(track.owner));
    });
  }

  void on_track(const Track& track) override {
    if (track.kind == Track::Kind::running) return;
    const bool has_task = track.tid > 0;
    if (has_task) describe_owner(track);
    describe(uuid_of(track), [&](Message& descriptor) {
      const bool is_counter = track.kind == Track::Kind::counter;
      const std::string kind(track.kind_name());
      descriptor.add_string(TrackProto::name, plain_text(is_counter ? track.owner : track.owner + " " + kind));
      if (has_task) {
        descriptor.add_uint64(TrackProto::parent_uuid,
                              is_counter ? process_uuid(track.process) : thread_uuid(track.tid));
      }
      if (is_counter) descriptor.add_message(TrackProto::counter, "", 0);
    });
  }

  static Message annotation(Message& event, const char* name) {
    Message note(event, TrackEventProto::annotations);
    note.add_string(AnnotationProto::name, name);
    return note;
  }

  void write_named(const TrackItem& item, TrackEventProto::Type type, uint64_t ts_ns) {
    write_event(item.track, type, ts_ns, [&](Message& event) {
      event.add_string(TrackEventProto::name, plain_text(item.name));
      if (item.hit == nullptr && item.values == nullptr) return;
      details_.clear();
      JsonWriter writer(details_);
      item.hit != nullptr ? values_.put_details(writer, *item.hit)
                          : call_values_.put_json(writer, *item.call, *item.values);
      const std::string_view json = details_.view();
      annotation(event, item.hit != nullptr ? "hit" : "fields")
          .add_string(AnnotationProto::json_value, json.data(), json.size());
    });
  }

  void on_begin(const TrackItem& item, uint64_t ts_ns) override {
    write_named(item, TrackEventProto::slice_begin, ts_ns);
  }

  void on_finish(const TrackItem& item, uint64_t ts_ns) override {
    write_event(item.track, TrackEventProto::slice_end, ts_ns, [&](Message& event) {
      const Call* call = item.call;
      if (call == nullptr) return;
      if (call->result) annotation(event, "ret").add_int64(AnnotationProto::int_value, *call->result);
      if (call->has_returned()) return;
      const char* state = call->state == Call::State::cut ? "cut by lost events"
                          : call->unfinished()            ? "unfinished"
                                                          : "not timed";
      annotation(event, "state").add_string(AnnotationProto::string_value, state);
    });
  }

  void on_slice(const TrackItem& item, uint64_t from_ns, uint64_t to_ns, size_t /*depth*/) override {
    if (from_ns == to_ns) return write_named(item, TrackEventProto::instant, from_ns);
    on_begin(item, from_ns);
    on_finish(item, to_ns);
  }

  void on_instant(const TrackItem& item, uint64_t ts_ns) override {
    const Event& event = *item.hit->event;
    const EventFormat& format = *event.format;
    const bool is_waking = format.name == "sched_waking";
    const Field* woken = is_waking || format.name == "sched_wakeup" ? format.find("pid") : nullptr;
    if (woken == nullptr) return write_named(item, TrackEventProto::instant, ts_ns);
    write_kernel_event(event, is_waking ? FtraceProto::sched_waking : FtraceProto::sched_wakeup, [&](Message& body) {
      const auto add_number = [&](uint32_t number, const Field* field) {
        if (field != nullptr) body.add_int32(number, static_cast<int32_t>(field->integer(event.data)));
      };
      if (const Field* name = format.find("comm"))
        body.add_string(WakingProto::comm, plain_text(name->string(event.data)));
      add_number(WakingProto::pid, woken);
      add_number(WakingProto::prio, format.find("prio"));
      add_number(WakingProto::target_cpu, format.find("target_cpu"));
    });
  }

  void on_counter(const Track& track, uint64_t ts_ns, double value) override {
    write_event(track, TrackEventProto::counter, ts_ns, [&](Message& event) {
      if (std::abs(value) < 0x1p62 && value == std::trunc(value)) {
        event.add_int64(TrackEventProto::counter_value, static_cast<int64_t>(value));
      } else {
        event.add_double(TrackEventProto::double_counter_value, value);
      }
    });
  }

  void on_run(const TrackItem& /*item*/, Tid /*tid*/, uint64_t /*from_ns*/, uint64_t /*to_ns*/) override {}

  void on_switch(const TaskSwitch& change) override {
    write_kernel_event(change.event, FtraceProto::sched_switch, [&](Message& body) {
      body.add_string(SwitchProto::prev_comm, plain_text(change.from.name));
      body.add_int32(SwitchProto::prev_pid, change.from.tid);
      body.add_int32(SwitchProto::prev_prio, change.from.priority);
      body.add_int64(SwitchProto::prev_state, change.state);
      body.add_string(SwitchProto::next_comm, plain_text(change.to.name));
      body.add_int32(SwitchProto::next_pid, change.to.tid);
      body.add_int32(SwitchProto::next_prio, change.to.priority);
    });
  }

  Output& output_;
  const TraceInfo& info_;
  HitValues values_;
  CallValues call_values_{info_};
  TextBuffer details_;
  Timeline timeline_;
  std::set<uint64_t> described_;
  std::string bytes_;
};

}  // namespace

std::unique_ptr<Exporter> make_perfetto_exporter(const ExportContext& context) {
  return std::make_unique<PerfettoExporter>(context);
}

}  // namespace zond
