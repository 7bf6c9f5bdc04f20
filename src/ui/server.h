#pragma once

#include "ui/settings.h"

namespace zond {

// Prints the page's address, and serves it on 127.0.0.1 until the program is interrupted. Throws Error.
void serve_page(const UiSettings& settings);

}  // namespace zond
