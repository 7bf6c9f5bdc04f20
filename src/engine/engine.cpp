#include "engine/engine.h"

#include "engine/tracefs/tracefs_engine.h"

namespace zond {

std::unique_ptr<Engine> make_engine(const Engine::Context& context) { return make_tracefs_engine(context); }

}  // namespace zond
