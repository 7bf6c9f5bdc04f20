#include "cli/verbs.h"

namespace zond {

std::vector<std::unique_ptr<Verb>> all_verbs() {
  std::vector<std::unique_ptr<Verb>> verbs;
  verbs.push_back(make_count_verb());
  verbs.push_back(make_trace_verb());
  verbs.push_back(make_graph_verb());
  verbs.push_back(make_hist_verb());
  verbs.push_back(make_latency_verb());
  verbs.push_back(make_why_verb());
  verbs.push_back(make_record_verb());
  verbs.push_back(make_report_verb());
  verbs.push_back(make_export_verb());
  verbs.push_back(make_list_verb());
  verbs.push_back(make_mark_verb());
  verbs.push_back(make_share_verb());
  verbs.push_back(make_ui_verb());
  verbs.push_back(make_doctor_verb());
  verbs.push_back(make_clean_verb());
  return verbs;
}

}  // namespace zond
