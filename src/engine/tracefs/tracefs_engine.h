#pragma once

#include "engine/engine.h"

namespace zond {

std::unique_ptr<Engine> make_tracefs_engine(const Engine::Context& context);

// The `tracing_on` that pauses a capture which has no tracer.
std::string capture_switch_path(const Session& session);

}  // namespace zond
