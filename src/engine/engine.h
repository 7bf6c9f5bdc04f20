#pragma once

#include "decode/trace_info.h"
#include "model/diagnostic.h"
#include "model/totals.h"
#include "resolve/resolve.h"
#include "target/agent.h"

namespace zond {

// A hit is delivered at the end of the round after its own, so within about 80 ms.
constexpr uint64_t kRoundInterval = 40 * kMillisecond;

// An event of whose hits perf copies the user stack.
struct SampledHits {
  const EventFormat* format = nullptr;
  uint32_t id = 0;  // of the event that perf sees
  bool is_before = false;
  bool has_return_probe = false;
  bool is_activity = false;  // so its task may be one that is not followed
};

// How to start a capture that is set up, and to read what comes back.
struct Readout {
  // Makes pages of what a source sends.
  using Repack = std::function<void(ByteView sent, const std::function<void(ByteView)>& take_page)>;
  struct Buffer {
    uint32_t cpu = 0;
    PageLayout layout;
    bool is_for_tasks = false;
    Repack repack;  // null if it sends pages
  };
  wire::Start start;
  std::vector<Buffer> buffers;  // one for each of the start's sources
  std::vector<SampledHits> sampled;
  size_t functions = 0;  // that are followed without an event of their own
  bool awaits_functions = false;
  bool has_results = false;      // of all callees, without a list of suspects
  std::string why_on_host;       // why the kernel does not add the hits up
  bool has_only_totals = false;  // and the few events that explain them, for which the kernel has tested the scope
};

// Passes a capture's events on, with others that come by another way than pages.
class SideChannel : public EventSink {
 public:
  // Only if it has a clock of its own, which the capture's events then have too.
  virtual std::optional<uint64_t> start_ns() const { return std::nullopt; }
  // Fetches what is new, and returns the present time on that clock.
  virtual uint64_t look() { return 0; }
  virtual void deliver_until(uint64_t /*ts_ns*/) {}
  virtual void finish(const Tell& /*tell*/) {}
};

// An engine cannot serve a question that another may.
class EngineCannot : public Error {
 public:
  explicit EngineCannot(std::string reason);
  const std::string& reason() const { return reason_; }

 private:
  std::string reason_;
};

// A way to have the kernel watch sites. It lives for one capture, and changes the kernel only by its steps.
class Engine {
 public:
  struct Context {
    Agent& agent;
    const Question& question;
    const Scope& traced_scope;  // with the ids that the kernel knows tasks by
    Kernel& kernel;
    const Session& session;
    const Tell& tell;
  };

  virtual ~Engine() = default;

  virtual std::string_view name() const = 0;

  // Throws EngineCannot, or Error where no other engine could either. The sites must outlive the engine.
  virtual Setup plan(const Sites& sites) = 0;
  // What the agent said of those steps. False if they are to be undone, for another plan to get around a failure.
  // Throws Error, in terms of what the user typed.
  virtual bool accept(const std::vector<wire::StepFailure>& failures) = 0;
  // The same for whatever of a plan can be tried without changing the kernel.
  virtual bool passes_dry_run() { return true; }

  // What describe() needs, so that it can share a round trip. Nothing if no events will come.
  virtual std::vector<wire::FileQuery> queries() const = 0;
  // Says what each event is, and what it stands for.
  virtual Readout describe(Files& answers, TraceInfo& info) = 0;

  // These take an agent, as a ring may outlive its first. The first two may give null.
  virtual std::unique_ptr<SideChannel> side_channel(Agent& agent, TraceInfo& info, EventSink& next) const = 0;
  virtual std::unique_ptr<TotalsReader> totals(Agent& agent, const TraceInfo& info) const = 0;
  // Call these when the capture has stopped, and before it is undone.
  virtual void deliver_held_events(Agent& /*agent*/, const TraceInfo& /*info*/, uint64_t /*ts_ns*/,
                                   EventSink& /*sink*/) const {}
  virtual TraceTotals finish(Agent& agent, TraceInfo& info) const = 0;
  virtual uint64_t unread_events(Agent& agent) const = 0;
};

// If not, the kernel's BPF need not be surveyed.
bool may_use_bpf(const Question& question);

// Those that the question allows, the cheapest first.
std::vector<std::unique_ptr<Engine>> make_engines(const Engine::Context& context);

// For EPERM as root.
constexpr const char* kLockdownHint =
    "the likely cause is kernel lockdown (CONFIG_SECURITY_LOCKDOWN_LSM) in confidentiality mode: see "
    "/sys/kernel/security/lockdown. Only a reboot without lockdown=confidentiality lifts it";

}  // namespace zond
