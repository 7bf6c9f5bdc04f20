#include "cli/capture_options.h"

namespace zond {
namespace {

class RecordVerb final : public QuestionVerb {
 public:
  Description describe() const override {
    return {"record", "Save the hits in a trace.dat, and print nothing", R"(
sudo zond record 'sched:*' 'irq:*' -o sched.dat -d 10
sudo zond record --graph vfs_read -o read.dat -- cat big.iso
sudo zond record 'sched:*' --ring 8M --until 'vfs_read $retval if ret == -5' -o crash.dat
zond record --finish killed.dat)"};
  }

  void declare(Options& options) override {
    capture_.declare_probes(options);
    options.flag("--graph", saves_graphs_, "Save call graphs, with the probes as roots");
    options.flag("--off-cpu", record_.off_cpu, "With --graph, also save what `graph --off-cpu` needs");
    options.flag("--returns", record_.returns, "Add each return, with its value and the call's duration");
    options.value("--finish", "FILE", unfinished_, text_value,
                  "Make a trace.dat of what a killed capture left, in its place or at -o");
    capture_.declare_save(options, "-o,--output,--save", "Where to save: trace.dat by default");
    capture_.declare_text(options);
    options.group("What a program's graph has");
    capture_.declare_reach(options, reach_);
    options.group("Flight recorder");
    options.value("--ring", "SIZE", ring_bytes_, size_value,
                  "Keep only the last SIZE of each CPU, in the kernel, and save it when something happens");
    options.value("--until", "PROBE", until_, text_value,
                  "What that is, beside SIGUSR1, Ctrl-C and the program's own stop");
    options.value("--after", "TIME", after_ns_, duration_value, "Go on for this long after it");
    options.value("--repeat", "N", recordings_, positive_value, "Arm again, for N recordings in all");
    capture_.declare(options, false);
  }

  Command command(const Invocation& invocation) override {
    if (!unfinished_.empty()) return finishing(invocation);
    if (saves_graphs_) record_.graphs = reach_;
    if (!record_.graphs && (record_.off_cpu || reach_ != GraphReach()))
      throw UsageError("--off-cpu, --depth, --exclude, --include and --kernel go with --graph");
    if (record_.returns && record_.graphs) throw UsageError("--graph saves every return, so it takes no --returns");
    if (capture_.save.path.empty()) capture_.save.path = "trace.dat";
    if (ring_bytes_ != 0 || !until_.empty()) record_.ring = ring();
    if (!record_.ring && (after_ns_ != 0 || recordings_ != 0)) throw UsageError("--after and --repeat go with --ring");
    return capture_.settings(record_, invocation);
  }

 private:
  Command finishing(const Invocation& invocation) const {
    if (!capture_.probes.empty() || !invocation.command.empty())
      throw UsageError("--finish captures nothing, so it takes no probes");
    return [path = unfinished_, save = capture_.save] {
      return finish_spool(path, save.path.empty() ? path : save.path, save.version);
    };
  }

  Ring ring() {
    Question& question = capture_.question;
    if (!capture_.input.path.empty()) throw UsageError("--ring is the kernel's, so it cannot go with -i");
    if (question.stacks.user || !question.scope.cgroup.empty())
      throw UsageError("--user-stack and --cgroup need each event as it happens, so they cannot go with --ring");
    if (ring_bytes_ != 0) question.limits.buffer_bytes = ring_bytes_;
    Ring ring{.after_ns = after_ns_, .recordings = std::max(recordings_, 1U)};
    for (const std::string& probe : until_) ring.until.push_back(Probe::parse(probe));
    return ring;
  }

  RecordQuestion record_;
  bool saves_graphs_ = false;
  GraphReach reach_;
  std::string unfinished_;
  uint64_t ring_bytes_ = 0;
  std::vector<std::string> until_;
  uint64_t after_ns_ = 0;
  uint32_t recordings_ = 0;
};

}  // namespace

std::unique_ptr<Verb> make_record_verb() { return std::make_unique<RecordVerb>(); }

}  // namespace zond
