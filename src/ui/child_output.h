#pragma once

#include "base/json_writer.h"
#include "ui/child.h"

namespace zond {

// The lines of a child's output, as strings in a JSON object, with its notes, and its error if it failed.
std::string json_lines_of(const Child::Outcome& outcome, const std::string& field_at_fault = {});

// The page shows the other kinds in its own way, or they are about options that the user did not choose.
std::vector<std::string> notes_among(const std::vector<Diagnostic>& diagnostics);

void write_problem(JsonWriter& json, const Diagnostic& problem, const std::string& field);

}  // namespace zond
