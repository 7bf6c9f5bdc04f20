#include "cli/capture_options.h"

namespace zond {
namespace {

class SlowVerb final : public QuestionVerb {
 public:
  Description describe() const override {
    return {"slow", "Why were the slow calls slow?", R"(
sudo zond slow ./server:handle --over 20ms -p 917
sudo zond slow syscall:fsync -d 30
sudo zond slow vfs_read --over 5ms --save reads.dat -- make
zond slow -i reads.dat --over 1ms)"};
  }

  void declare(Options& options) override {
    capture_.declare_probes(options);
    options.value("--over", "TIME", slow_.over_ns, threshold_value,
                  "Calls that take longer are slow: 20ms. Else the slowest 1% are");
    options.value("--rate", "N", slow_.sampler.rate, sample_rate_value, "Samples a second of where tasks run: 499");
    options.value("--top", "N", slow_.top, positive_value, "Only the first N causes");
    capture_.declare(options);
  }

  Command command(const Invocation& invocation) override { return capture_.settings(slow_, invocation); }

 private:
  SlowQuestion slow_;
};

}  // namespace

std::unique_ptr<Verb> make_slow_verb() { return std::make_unique<SlowVerb>(); }

}  // namespace zond
