#pragma once

#include "engine/engine.h"

namespace zond {

std::unique_ptr<Engine> make_bpf_engine(const Engine::Context& context);

}  // namespace zond
