#pragma once

#include "analysis/activity/stretch.h"
#include "output/record_writer.h"

namespace zond {

// The members of a `waker`, inside an object that the caller opens and closes.
inline void put_actor_members(JsonWriter& json, const Actor& actor) {
  json.member("comm", actor.comm).member("tid", actor.tid != 0 ? std::optional(actor.tid) : std::nullopt);
  json.member("stack", actor.stack.names());
}

}  // namespace zond
