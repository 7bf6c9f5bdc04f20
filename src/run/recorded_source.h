#pragma once

#include "run/recording_checks.h"
#include "run/views/view.h"

namespace zond {

class RecordedSource final : public Source {
 public:
  // These throw Error if the recording cannot answer the question.
  explicit RecordedSource(const RunSettings& settings);
  RecordedSource(std::unique_ptr<Recording> recording, const RunSettings& settings);

  const Question& question() const override { return question_; }
  const TraceInfo& info() const override { return recording_->info(); }
  Facts facts() const override { return {recording_.get()}; }
  std::optional<TimeRange> span() const override;
  std::unique_ptr<TotalsReader> totals() override;
  Ending read(EventSink& sink, const CatchUp& catch_up) override;
  void conclude(Output& output, const View& view, const Ending& ending) const override;

  void tell_about_reading() const;
  Recording& recording() const { return *recording_; }
  const std::string& damage() const { return result_.damage; }

 private:
  std::unique_ptr<Recording> recording_;
  Question question_;
  std::string path_;
  TimeRange range_;
  ReadResult result_;
  bool makes_a_profile_ = false;
};

}  // namespace zond
