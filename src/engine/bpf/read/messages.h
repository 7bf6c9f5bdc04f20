#pragma once

#include "decode/trace_info.h"
#include "engine/bpf/site.h"
#include "engine/engine.h"

namespace zond::bpf {

// Makes the records that tracefs would have written out of what the programs send.
class MessageDecoder {
 public:
  using Take = std::function<void(ByteView record)>;

  // The sites' formats must be in `info`.
  MessageDecoder(const std::deque<ProbedSite>& sites, const TraceInfo& info);

  // Throws Error for one that no program can have sent.
  void decode(ByteView message, const std::function<void(uint64_t ts_ns, ByteView record)>& take);

  // For a slot of Map::calls: the entry of its call as of that time, and the stack if `frames` has one.
  void decode_open_call(const Beginning& beginning, ByteView record, const std::vector<uint64_t>& frames,
                        uint64_t ts_ns, const Take& take);

  const ProbedSite& site_of(const Beginning& beginning) const;

 private:
  void begin_record(uint32_t format_id, Tid tid, uint64_t preempt_count);
  void put(const EventFormat& format, std::string_view field, uint64_t number);
  ByteView make_record(const ProbedSite& site, bool is_exit, ByteView bytes, const Message& message, uint64_t caller);
  void decode_system_call(const ProbedSite& site, const Message& message, ByteView bytes, const Take& take);
  void append(const Field& field, ByteView content);
  void take_stack(const Message& message, std::span<const uint64_t> frames, const Take& take);

  const std::deque<ProbedSite>& sites_;
  const TraceInfo& info_;
  const EventFormat* stack_format_;
  std::vector<uint32_t> first_format_ids_;  // which for a tracepoint is the kernel's
  const Record* late_copy_ = nullptr;
  std::string record_;
  std::vector<std::pair<const SystemCallRead*, ByteView>> chunks_;
};

// Turns the perf records of one CPU's buffer into pages.
Readout::Repack make_repacker(std::shared_ptr<MessageDecoder> decoder, const PageLayout& layout);

// Delivers the calls that were waiting for their exits when the capture stopped.
void deliver_open_calls(Agent& agent, const TableSizes& sizes, MessageDecoder& decoder, const TraceInfo& info,
                        uint64_t ts_ns, EventSink& sink);

}  // namespace zond::bpf
