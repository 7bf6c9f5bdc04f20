#include "engine/engine.h"

#include "engine/bpf/bpf_engine.h"
#include "engine/bpf/suitability.h"
#include "engine/tracefs/tracefs_engine.h"

namespace zond {

EngineCannot::EngineCannot(std::string reason)
    : Error("BPF cannot do this: " + reason, "leave out --engine bpf", "--engine"), reason_(std::move(reason)) {}

bool may_use_bpf(const Question& question) {
  return question.engine == EngineChoice::bpf ||
         (question.engine == EngineChoice::automatic && bpf::why_unsuited(question).empty());
}

std::vector<std::unique_ptr<Engine>> make_engines(const Engine::Context& context) {
  std::vector<std::unique_ptr<Engine>> engines;
  if (may_use_bpf(context.question)) engines.push_back(make_bpf_engine(context));
  if (context.question.engine != EngineChoice::bpf) engines.push_back(make_tracefs_engine(context));
  return engines;
}

}  // namespace zond
