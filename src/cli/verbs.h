#pragma once

#include <memory>

#include "cli/verb.h"

namespace zond {

std::unique_ptr<Verb> make_count_verb();
std::unique_ptr<Verb> make_trace_verb();
std::unique_ptr<Verb> make_graph_verb();
std::unique_ptr<Verb> make_hist_verb();
std::unique_ptr<Verb> make_latency_verb();
std::unique_ptr<Verb> make_why_verb();
std::unique_ptr<Verb> make_record_verb();
std::unique_ptr<Verb> make_report_verb();
std::unique_ptr<Verb> make_export_verb();
std::unique_ptr<Verb> make_list_verb();
std::unique_ptr<Verb> make_mark_verb();
std::unique_ptr<Verb> make_share_verb();
std::unique_ptr<Verb> make_ui_verb();
std::unique_ptr<Verb> make_doctor_verb();
std::unique_ptr<Verb> make_clean_verb();

}  // namespace zond
