#pragma once

#include <functional>

#include "analysis/hits/hit.h"
#include "model/question.h"
#include "ui/parameters.h"

namespace zond {

// The hits behind one number of another view: a row of counts, a box of a flame graph, or a key and a bucket of the
// question's histogram. They are told as that view tells them, which no probe or condition could.
using HitChoice = std::function<bool(const Hit&)>;

// It points into `info` and `question`, and must be made before the hits' sites are. Throws FieldError.
HitChoice hit_choice(const Parameters& query, TraceInfo& info, const Question& question);

// All of the query that the choice goes by.
std::string describe_hit_choice(const Parameters& query);

}  // namespace zond
