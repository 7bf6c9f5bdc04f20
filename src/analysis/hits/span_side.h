#pragma once

#include "analysis/hits/hit.h"

namespace zond {

// One site of a span's start or end. The hit of a call has two records, of which this makes one.
class SideOfSpan {
 public:
  SideOfSpan(const HitSite& site, const TraceInfo& info);
  SideOfSpan(const SideOfSpan&) = delete;

  // As if it stood alone, with a value for each thing that it shows.
  const ProbeEvent& probe() const { return probe_; }
  const EventFormat& format() const { return format_; }

  void make_record(const Hit& hit, std::string& record) const;

  // Who must be there for the span to end: a thread, a process, or with 0 nobody.
  Tid owner_of(const Event& event) const;

  // Numbers are equal if they are in the bits that both sides have, as a `$retval` without a type has 32.
  void narrow_keys_to(const SideOfSpan& other);

  // False if a part of it is not known.
  bool make_key(const Event& event, ByteView record, std::string& key) const;

 private:
  struct KeyPart {
    std::string name;
    std::optional<TypedValue> value;  // without one, it is the task's
    uint32_t bits = 32;
  };

  void add_exit(const HitSite& site);
  bool add_to_key(const KeyPart& part, ByteView record, std::string& key) const;

  const TraceInfo& info_;
  ProbeEvent probe_;
  EventFormat format_;
  uint32_t entry_size_ = 0;  // of a call: the fixed parts of its two records
  uint32_t exit_size_ = 0;
  std::vector<KeyPart> keys_;
  enum class Owner : uint8_t { nobody, process, thread } owner_ = Owner::nobody;
};

}  // namespace zond
