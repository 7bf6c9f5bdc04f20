#include "capture/perf/perf_records.h"

#include <linux/perf_event.h>

#include "base/strings.h"
#include "symbols/elf/elf_file.h"
#include "wire/recent_stacks.h"

namespace zond {
namespace {

class RecordCursor {
 public:
  explicit RecordCursor(ByteView bytes) : rest_(bytes) {}

  ByteView take(uint64_t count) {
    if (count > rest_.size()) throw Error("a perf record from zond-agent is cut short");
    const ByteView taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename T>
  T next() {
    return load<T>(take(sizeof(T)).data());
  }

  ByteView rest() const { return rest_; }

 private:
  ByteView rest_;
};

PerfRecord::Sample parse_sample(RecordCursor& fields, int32_t thread, uint16_t misc, uint64_t register_mask) {
  PerfRecord::Sample sample{thread, fields.next<uint64_t>(),
                            (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER};
  auto frames = fields.next<uint64_t>();
  sample.kernel_stack.reserve(std::min<uint64_t>(frames, PERF_MAX_STACK_DEPTH));
  for (; frames > 0; --frames) {
    if (const auto address = fields.next<uint64_t>(); address < PERF_CONTEXT_MAX)
      sample.kernel_stack.push_back(address);
  }
  if (const ByteView raw = fields.take(fields.next<uint32_t>()); raw.size() > sizeof(uint32_t)) sample.event = raw;
  sample.has_user_part = !fields.rest().empty();
  if (!sample.has_user_part) return sample;
  if (fields.next<uint64_t>() != PERF_SAMPLE_REGS_ABI_NONE) sample.register_mask = register_mask;
  sample.registers.resize(std::popcount(sample.register_mask));
  for (uint64_t& value : sample.registers) value = fields.next<uint64_t>();
  const ByteView room = fields.take(fields.next<uint64_t>());
  const uint64_t last_word = fields.rest().empty() ? 0 : fields.next<uint64_t>();
  const auto size = static_cast<uint32_t>(last_word);
  sample.sent_stack = {room.substr(0, size)};
  if ((last_word & wire::RecentStacks::kHasChanges) != 0) sample.sent_stack = {room, size};
  return sample;
}

Mapping parse_mapping(RecordCursor& fields, uint16_t misc) {
  Mapping mapping{.start = fields.next<uint64_t>()};
  mapping.end = mapping.start + fields.next<uint64_t>();
  mapping.file_offset = fields.next<uint64_t>();
  const ByteView identity = fields.take(24);
  if ((misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0)
    mapping.build_id = to_hex(identity.substr(4, load<uint8_t>(identity.data())));
  fields.take(8);  // protection and flags
  ByteView rest = fields.rest();
  mapping.set_path(take_until(rest, '\0'));
  return mapping;
}

// After the name come the process and the thread that were running, and the time.
PerfRecord::Rename parse_rename(RecordCursor& fields, int32_t task) {
  ByteView name = fields.take(fields.rest().size() - uint64_t{16});
  fields.take(4);
  return {task, fields.next<int32_t>(), std::string(take_until(name, '\0'))};
}

}  // namespace

std::optional<uint64_t> PerfRecord::Sample::register_at(uint8_t bit) const {
  const uint64_t mask = uint64_t{1} << bit;
  return (register_mask & mask) != 0 ? std::optional(registers[std::popcount(register_mask & (mask - 1))])
                                     : std::nullopt;
}

std::vector<PerfRecord> parse_perf_records(ByteView bytes, uint32_t cpu, uint64_t register_mask) {
  std::vector<PerfRecord> records;
  for (RecordCursor all(bytes); !all.rest().empty();) {
    const auto header = perf_event_header{all.next<uint32_t>(), all.next<uint16_t>(), all.next<uint16_t>()};
    const ByteView body = all.take(header.size - uint64_t{sizeof header});
    RecordCursor fields(body);
    PerfRecord record{.cpu = cpu, .process = fields.next<int32_t>()};
    const auto second_id = fields.next<int32_t>();
    record.ts_ns = load<uint64_t>(body.data() + body.size() - 8);  // All but samples end with their time.
    if (header.type == PERF_RECORD_SAMPLE) {
      record.ts_ns = fields.next<uint64_t>();
      record.what = parse_sample(fields, second_id, header.misc, register_mask);
    } else if (header.type == PERF_RECORD_MMAP2) {
      record.what = parse_mapping(fields, header.misc);
    } else if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
      record.what = PerfRecord::Exec{};
    } else if (header.type == PERF_RECORD_COMM) {
      PerfRecord::Rename rename = parse_rename(fields, second_id);
      if (rename.task == rename.renamer) continue;
      record.what = std::move(rename);
    } else if (header.type == PERF_RECORD_FORK && second_id != record.process) {
      record.what = PerfRecord::Fork{second_id};
    } else if (header.type == PERF_RECORD_EXIT && fields.next<int32_t>() == record.process) {
      record.what = PerfRecord::Exit{};
    } else if (header.type == PERF_RECORD_LOST) {
      record.what = PerfRecord::Lost{fields.next<uint64_t>()};
    } else if (header.type == PERF_RECORD_THROTTLE) {
      record.what = PerfRecord::Throttled{};
    } else {
      continue;
    }
    records.push_back(std::move(record));
  }
  return records;
}

}  // namespace zond
