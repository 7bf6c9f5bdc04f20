#pragma once

#include <string_view>

#include "base/error.h"

// Ctrl-C, SIGTERM, SIGHUP and a closed stdout all ask a capture to end in good order.
namespace zond {

// Until this is called, those signals end the program as usual. The second one always does.
void catch_interruptions();

void interrupt();
bool is_interrupted();

// Has the interruption itself write these few bytes, so that they go out whatever the program is busy with.
// A descriptor of -1 takes that back.
void write_when_interrupted(int fd, std::string_view bytes = {});

// Readable once interrupted; -1 before catch_interruptions().
int interruption_fd();

// SIGUSR1, for the flight recorder. Taking it says whether it has come since the last time.
void catch_trigger_signal();
bool take_trigger_signal();

// Thrown when an interruption comes before the capture has started.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted before the capture began") {}
};

// Returns errno. Once interrupted, it gives up with EPIPE on a reader that takes nothing for two seconds.
int write_unless_stalled(int fd, std::string_view data);

}  // namespace zond
