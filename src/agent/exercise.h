#pragma once

#include "wire/exercise.h"

namespace zond::agent {

wire::Exercised exercise(const wire::Exercise& request);

}  // namespace zond::agent
