#include "actors/queue/claim/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/checkpoint/checkpoint_rules.hpp"
#include "actors/queue/claim/shortage.hpp"
#include "actors/queue/job/memory_policy.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/submit/container_request.hpp"
#include "runtime/submit/match_macros.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::queue {

namespace {

constexpr const char* too_costly_to_run =
    "The attributes that describe the job's files take too long to evaluate";

/// Empty where the job is not to blame.
std::optional<hold_code> hold_code_for(process::start_stage stage) {
  switch (stage) {
    case process::start_stage::input_files:
      return hold_code::transfer_input_error;
    case process::start_stage::account:
    case process::start_stage::working_folder:
      return hold_code::iwd_error;
    case process::start_stage::input:
      return hold_code::unable_to_open_input;
    case process::start_stage::output:
      return hold_code::unable_to_open_output;
    case process::start_stage::execute:
      return hold_code::failed_to_create_process;
    case process::start_stage::image:
      return hold_code::invalid_docker_image;
    case process::start_stage::container:
      return hold_code::singularity_test_failed;
    case process::start_stage::sandbox:
    case process::start_stage::stopped:
      break;
  }
  return std::nullopt;
}

const char* interruption_for(std::optional<stop_reason> stop) {
  if (!stop) return "The machine is stopping";
  return stop == stop_reason::vacate || stop == stop_reason::vacate_fast ? "The job was vacated"
                                                                         : "The job was stopped";
}

/// A run lasts for hours and has an outcome for a moment, so it keeps no room for one.
std::unique_ptr<attempt_outcome> boxed(attempt_outcome outcome) {
  return std::make_unique<attempt_outcome>(std::move(outcome));
}

}  // namespace

run::run(job_ptr row, std::uint64_t number, const setting& where)
    : row_(std::move(row)),
      number_(number),
      host_(where.host),
      world_(where.world),
      link_(where.link),
      ads_sent_(where.ads_sent),
      spool_(where.spool),
      slot_name_(where.slot.evaluate(attr::name)),
      ad_(row_->ad) {
  const classad::work_allowance allowance(classad::max_evaluation_steps);
  try {
    if (row_->cluster->has_match_macros || submit::has_match_macros(ad_)) {
      const auto expansion = submit::expand_match_macros(ad_, where.slot, where.world.unix_time());
      if (!expansion.problem.empty()) throw input_error(expansion.problem);
      ad_.update(expansion.changes);
    }
    submit::fit_container_to_slot(ad_, where.slot);
    plan(needs_transfer(ad_, where.slot));
  } catch (const input_error& fault) {
    outcome_ = boxed({.hold = hold_cause{fault.what()}});
  }
  if (allowance.is_used_up()) outcome_ = boxed({.hold = hold_cause{too_costly_to_run}});
}

void run::plan(bool transfer) {
  file_plan files = plan_files(ad_, transfer);
  plan_resumption(ad_, spool_, files);
  files_.emplace(std::move(files), row_->cluster->owner, host_, world_, link_);
}

/// Only the keeper knows whether the owner has an account there. It refuses to start in place without one,
/// and a shadow that resumed the attempt learns of that from what the keeper sends later.
void run::switch_to_transfer() try {
  if (files_->in_place() && allows_transfer(ad_)) plan(true);
} catch (const input_error& fault) {
  unfit_ = fault.what();
}

void run::begin(duration lease) {
  if (outcome_) return;
  lease_ = lease;
  start_attempt order{number_, row_->id(), row_->attempt->epoch, nullptr, files_->take_paths(), lease};
  ads_sent_.pack(whole_ad(ad_), order);
  link_.send(std::move(order));
  files_->begin();
}

void run::stop(stop_reason why) {
  if (outcome_ || delivering()) return;
  const bool is_news = !stop_ || (why == stop_reason::vacate_fast && stop_ != why);
  if (is_news) stop_ = why;
  if (!ended_) {
    if (is_news) link_.send(stop_attempt{why});
    return;
  }
  // Whether the user still wants the files that are on their way.
  const bool lets_finish = why == stop_reason::vacate ||
                           why == (saving_ == saving::no ? stop_reason::vacate_fast : stop_reason::hold);
  if (lets_finish) return;
  attempt_outcome stopped{.interruption = interruption_for(why), .used = ended_->used};
  if (why != stop_reason::remove && streaming()) return cut_short(std::move(stopped));
  outcome_ = boxed(std::move(stopped));
  files_.reset();
}

void run::lose_slot(const std::string& cause) {
  evicting_ = true;
  if (outcome_ || (ended_ && saving_ != saving::beginning && !files_->fetching())) return;
  cut_short({.interruption = cause, .fault = true, .used = ended_ ? ended_->used : std::nullopt});
}

void run::cut_short(attempt_outcome outcome) {
  ended_ = boxed(std::move(outcome));
  saving_ = saving::no;
  files_->call_off();
  settle();
}

bool run::needs_slot() const {
  return ended_ ? files_->fetching() || saving_ != saving::no : !stop_;
}

std::optional<time_point> run::stall_deadline(duration patience) const {
  const auto since = files_ && patience > duration::zero() ? files_->stalled_since() : std::nullopt;
  if (!since) return std::nullopt;
  if (!needs_slot() || world_.now() < *since + patience) return *since + patience;
  const std::int64_t today = world_.unix_time();
  const std::int64_t begun = row_->ad.integer(attr::job_current_start_date).value_or(today);
  const duration age = std::chrono::seconds(today - std::clamp<std::int64_t>(begun, 0, today));
  return *since + std::max(patience, age - (world_.now() - *since));
}

bool run::receive(const message& content) {
  if (outcome_) return false;
  const classad::work_allowance allowance(classad::max_evaluation_steps);
  if (!dispatch(content, this, &run::on_ended, &run::on_lane, &run::on_input_taken, &run::on_streamed,
                &run::on_packed, &run::on_want_inputs, &run::on_start_failed, &run::on_checkpoint_answer))
    return false;
  if (allowance.is_used_up()) unfit_ = too_costly_to_run;
  if (!unfit_.empty()) hold_as_unfit();
  return true;
}

void run::hold_as_unfit() {
  if (outcome_) {
    outcome_ = boxed({.hold = hold_cause{unfit_}, .used = outcome_->used});
  } else if (ended_) {
    cut_short({.hold = hold_cause{unfit_}, .used = ended_->used});
  } else {
    stop(stop_reason::hold);
  }
}

void run::on_input_taken(const process::input_taken& taken) {
  if (taken.attempt == number_) files_->input_taken();
}

void run::on_want_inputs(const process::want_inputs& wanted) {
  if (wanted.attempt == number_) files_->send_wanted(wanted);
}

void run::on_streamed(const process::streamed_output& part) {
  if (part.attempt != number_) return;
  switch_to_transfer();
  files_->write_streamed(part);
}

void run::on_packed(const process::packed_output& part) {
  if (part.attempt == number_) files_->write_output(part);
}

void run::on_start_failed(const process::start_failed& failed) {
  if (failed.attempt != number_ || ended_) return;
  const bool can_transfer =
      failed.stage == process::start_stage::account && files_->in_place() && allows_transfer(ad_);
  if (can_transfer && !stop_) {
    switch_to_transfer();
    if (unfit_.empty()) return begin(lease_);
  }
  const std::string text = fmt::format("Error from {}: {}", slot_name_.text(), failed.cause.text);
  if (can_transfer) {
    ended_ = boxed({.interruption = "The job was stopped"});
  } else if (const auto code = hold_code_for(failed.stage);
             code && !may_wait_out(failed, files_->in_place(), ad_)) {
    ended_ = boxed({.hold = hold_cause{text, *code, failed.cause.number}});
  } else {
    ended_ = boxed({.interruption = text, .fault = failed.stage != process::start_stage::stopped});
  }
  files_->conclude(false, false);
  settle();
}

void run::on_ended(const process::job_ended& ended) {
  if (ended.attempt != number_ || ended_) return;
  if (ended.in_sandbox) switch_to_transfer();
  ended_ = boxed({.used = ended.used});
  // It has said that it is done, or has no way on.
  bool is_over = false;
  runs_again_ = false;
  if (!ended.stopped && ended.passed_memory_mib > 0) {
    is_over = true;
    ended_->hold = memory_hold(row_->id(), slot_name_.text(), ended);
  } else if (!ended.stopped) {
    runs_again_ = is_checkpoint_exit(ad_, ended);
    is_over = !runs_again_;
    if (is_over) ended_->exit = {ended.by_signal, ended.code};
    if (ended.unsynced) {
      ended_->hold = {fmt::format("Error from {}: {}", slot_name_.text(), ended.unsynced.text),
                      hold_code::transfer_output_error, ended.unsynced.number};
    }
  }
  const bool sound = !files_->failure();
  files_->conclude(is_over && sound, ended.passed_memory_mib == 0 && returns_outputs(ad_, ended));
  if (!is_over && !ended_->hold && sound && is_worth_saving(ad_, ended, stop_)) save_checkpoint();
  settle();
}

void run::on_lane(lane_reply& mail) {
  files_->on_reply(mail);
  if (files_->failure() && !ended_) stop(stop_reason::hold);
  settle();
}

void run::settle() {
  if (!ended_ || !files_->finished()) return;
  if (saving_ == saving::fetching && !files_->failure()) return commit_checkpoint_files();
  if (saving_ == saving::beginning || saving_ == saving::committing) return;
  outcome_ = std::move(ended_);
  if (!outcome_->exit && outcome_->interruption.empty()) outcome_->interruption = interruption_for(stop_);
  outcome_->bytes_in = files_->bytes_in();
  outcome_->bytes_out = files_->bytes_out();
  if (const auto& trouble = files_->failure(); trouble && trouble->passing) {
    outcome_->exit.reset();
    outcome_->interruption = trouble->cause.reason;
    outcome_->fault = true;
  } else if (trouble) {
    outcome_->hold = trouble->cause;
    if (saving_ == saving::fetching) outcome_->hold->reason.insert(0, "Cannot save the checkpoint. ");
  }
  files_.reset();
}

}  // namespace troupe::actors::queue
