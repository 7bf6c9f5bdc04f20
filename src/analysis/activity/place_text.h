#pragma once

#include "analysis/activity/stretch.h"

// Stacks in a few words, for people.
namespace zond {

// As a stack has it: "net::send" for "./server:net::send(int)".
std::string_view function_of_probe(std::string_view name);

// "pthread_mutex_lock <- handle". The C library shows only by the function that the program called. It ends at `root`,
// if that is near.
std::string brief_user_stack(StackRef stack, std::string_view root = {});

// "asleep on a lock, in pthread_mutex_lock <- handle", "running in memset (kernel) <- read <- main".
std::string describe_doing(TimeState state, const TaskPlace& place, std::string_view root = {});

// "flusher-921", "an interrupt, in blk_update_request".
std::string describe_actor(const Actor& actor);

}  // namespace zond
