#pragma once

#include "engine/bpf/code/text.h"
#include "engine/bpf/site.h"

// Code that fetches the values of a site into its records, and that reads them from there.
namespace zond::bpf {

// Into r0. Throws EngineCannot for what the hook does not give.
void evaluate(Program& program, const Hook& hook, const Operand& operand);

void fetch_record(Program& program, const Hook& hook, const Record& record, Address at);
// Reads from where r3 points, as far as the size or else the page goes, and r0 gets how many bytes that were.
// `prepare` points r1 to the room and gives r2 the size, which is at most `most`. It must leave r3 alone.
void read_bytes(Program& program, Helper helper, uint32_t most, const std::function<void()>& prepare);

// A path whose page was not in memory at the entry is there when the kernel has read it.
void fetch_missing_paths(Program& program, const Record& record, Address at);

// A value in a record in the workspace. It follows TypedValue.
class StoredValue {
 public:
  StoredValue(Program& program, const Record& record, Address at, ProbeValue value);

  const Field* field() const { return field_; }
  const ValueStyle& style() const { return value_.style; }
  bool is_signed() const;

  void require_known(Label otherwise) const;
  void require_readable_text(Label otherwise) const;
  // Into r0: as it was fetched, as its style makes it, and of a text its pointer.
  void load_fetched() const;
  void load_number() const;
  void load_address(Label otherwise) const;
  Text text() const;

 private:
  void load(const Field& field) const;
  void require_plausible(size_t guards, Label otherwise) const;

  Program& program_;
  const Record& record_;
  Address at_;
  ProbeValue value_;
  const Field* field_;
};

// The duration must be in kValue. Throws EngineCannot for what only the host can compare.
void require_condition(Program& program, const ProbedSite& site, Label otherwise);

}  // namespace zond::bpf
