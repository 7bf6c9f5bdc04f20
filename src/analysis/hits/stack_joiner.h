#pragma once

#include <array>
#include <list>

#include "analysis/hits/hit.h"
#include "analysis/hits/stack_mender.h"

namespace zond {

// Gives each hit its kernel stack, which is a record of its own that follows on the same CPU, unless an interrupt's
// events come between. Hits are held until then, and keep their order.
class StackJoiner : public HitSink {
 public:
  StackJoiner(const TraceInfo& info, HitSink& next) : info_(info), next_(next), mender_(info) {}

  void on_hit(const Hit& hit) override;
  void on_record(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_time(uint64_t ts_ns) override;
  void on_end() override;

 private:
  struct Held {
    std::optional<Loss> loss;
    Hit hit;
    Event event;
    Event entry;
    std::string event_bytes;
    std::string entry_bytes;
    TaskState task;
    HeldStack stack;
    HeldStack user_stack;
    bool is_waiting = false;
  };

  Held& add_held();
  Held*& waiting_at(const Event& event);
  void add_frame(uint64_t address);
  void take_stack(Held& held);
  void give_frames_to(Held& held);
  void release(uint64_t now_ns);

  const TraceInfo& info_;
  HitSink& next_;
  StackMender mender_;
  std::vector<uint64_t> frames_;
  std::list<Held> held_;
  std::list<Held> spare_;
  Held* newest_ = nullptr;                     // made by the record that is about to be announced
  std::vector<std::array<Held*, 4>> waiting_;  // for each CPU: task, softirq, hardirq, NMI
};

// Holding each hit for its stack is slow, and a file does not say whether it has any. So this holds them only while
// stacks keep coming.
class RecordedStackJoiner final : public HitSink {
 public:
  RecordedStackJoiner(const TraceInfo& info, HitSink& next) : next_(next), joiner_(info, next) {}

  void on_hit(const Hit& hit) override { patience_ > 0 ? joiner_.on_hit(hit) : next_.on_hit(hit); }
  void on_loss(const Loss& loss) override { patience_ > 0 ? joiner_.on_loss(loss) : next_.on_loss(loss); }
  void on_record(const Event& event) override {
    if (event.format->kind == EventKind::kernel_stack) patience_ = kPatience;
    if (patience_ == 0) return;
    joiner_.on_record(event);
    if (--patience_ == 0) joiner_.on_end();
  }
  void on_end() override { joiner_.on_end(); }

 private:
  static constexpr uint32_t kPatience = 100'000;  // records

  HitSink& next_;
  StackJoiner joiner_;
  uint32_t patience_ = kPatience;
};

}  // namespace zond
