#include "cli/progress/follower.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "actors/protocol/resources.hpp"
#include "cli/explanation.hpp"
#include "cli/progress/summary.hpp"
#include "cli/progress/usage.hpp"
#include "cli/progress/wording.hpp"
#include "cli/spooling/layout.hpp"
#include "runtime/submit/job_paths.hpp"

namespace troupe::cli::progress {

namespace {

using namespace std::chrono_literals;

volatile std::sig_atomic_t interrupted_by = 0;

/// A reader that has gone, as after `| head`, must not change the exit status.
void print_result(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
}

std::string misfit_text(const fit_report& misfits) {
  return misfits.text() +
         (misfits.has_remedies() ? "'troupe run --fit' would adapt such jobs to the pool.\n" : "");
}

}  // namespace

int interruption() {
  return interrupted_by;
}

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int number) { interrupted_by = number; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

follower::follower(client& node, std::vector<std::string> ids, follow_choice choice)
    : node_(node),
      source_(node, std::move(ids)),
      exits_(std::move(choice.exits)),
      fetch_(std::move(choice.fetch)),
      display_(stderr, choice.shown),
      is_spread_(choice.is_spread) {}

void follower::adopt(const submit::submission& cluster, int id, std::int64_t seq, clock::time_point began) {
  const actors::shared_ad common = actors::share(cluster.cluster_ad);
  int proc = 0;
  for (classad::ad job : cluster.jobs) {
    job.set_parent(common);
    tally_.record({id, proc++}, job);
  }
  is_spooled_ = static_cast<bool>(fetch_);
  began_ = began;
  seq_ = seq;
  feed_ = node_.follow(seq);
}

void follower::attach() {
  read_anew();
  requests_changed_ = true;
  last_review_ = {};
}

void follower::read_anew() {
  static const classad::name has_moved{"HomeServerNode"};
  const auto start = clock::now();
  std::set<std::string> unknown(source_.ids().begin(), source_.ids().end());
  const std::int64_t seq = node_.node(true).seq;
  tally fresh = tally_;
  fresh.write_off_active();
  source_.read({.projection = state_attributes({has_moved})}, [&](const classad::ad& job) {
    is_spread_ |= job.contains(has_moved);
    const job_id id = id_of(job);
    fresh.record(id, job);
    unknown.erase(to_string(id));
    unknown.erase(std::to_string(id.cluster));
  });
  if (!feed_ && !unknown.empty()) {
    throw input_error(fmt::format("there is no job {} in the queue or in history", *unknown.begin()));
  }
  horizon_ = node_.node(true).seq;
  tally_ = std::move(fresh);
  seq_ = seq;
  feed_ = node_.follow(seq);
  next_reading_ = clock::now() + std::max<clock::duration>(1s, 10 * (clock::now() - start));
  out_of_date_ = was_edited_ = false;
  changed_ = true;
}

void follower::explain(const fit_report& misfits) {
  bool is_news = false;
  for (const std::string& topic : misfits.topics()) is_news |= said_.insert(topic).second;
  if (!is_news) return;
  std::string lines = misfit_text(misfits);
  if (!node_.node().personal && misfits.lasting() > 0) lines += "Waiting, since other machines may join.\n";
  display_.say(lines);
}

int follower::follow() {
  try {
    while (interrupted_by == 0 && !is_over()) step();
  } catch (const std::exception&) {
    display_.close(tally_.totals(), clock::now());
    display_.say(how_to_go_on());
    throw;
  }
  const counts& jobs = tally_.totals();
  display_.close(jobs, clock::now());
  if (!is_over()) {
    print_result(fmt::format("Stopped watching, with {} still in the queue. Nothing was cancelled.\n{}",
                             jobs_text(jobs.active()), how_to_go_on()));
    return 128 + interrupted_by;
  }
  try {
    print_result(summary());
  } catch (const std::exception&) {
    if (fetch_)
      display_.say("The results are still on the server.\n" + command_row("fetch", "transfer_data"));
    throw;
  }
  if (const exit_condition* met = met_condition()) {
    print_result(
        fmt::format("Exiting with {}, since the condition \"{}\" holds.\n", met->status(), met->name()));
    return met->status();
  }
  return jobs.succeeded == jobs.total() ? 0 : 1;
}

void follower::step() {
  display_.show(tally_.totals(), clock::now());
  try {
    take_events();
  } catch (const feed_behind&) {
    out_of_date_ = true;
  }
  if (std::exchange(was_connected_, feed_->connected()) && !was_connected_ && !out_of_date_) {
    display_.say("The node has gone away. Waiting for it to come back.\n");
  }
  // An edit may have changed which exit code is a success.
  out_of_date_ |= was_edited_ && tally_.totals().active() == 0;
  out_of_date_ |= is_spread_ && was_connected_ && clock::now() >= next_reading_;
  try {
    if (out_of_date_) read_anew();
    if (was_connected_ && review_is_due(clock::now())) review_jobs();
  } catch (const no_node&) {
    changed_ = true;  // The feed waits for the node, and gives up in the end.
  }
}

void follower::take_events() {
  constexpr auto turn = 100ms;
  const auto end_of_turn = clock::now() + turn;
  for (auto event = feed_->next(turn); event; event = feed_->next(0ms)) {
    seq_ = event->seq;
    const auto now = clock::now();
    if (tally_.apply(*event) && event->kind != "submitted") {
      last_event_ = now;
      changed_ = true;
      is_spread_ |= event->kind == "moved_out";
      was_edited_ |= event->kind == "edited";
      requests_changed_ |= event->kind == "edited" || event->kind == "released" || event->kind == "requeued";
    }
    if (now >= end_of_turn) break;
  }
}

bool follower::review_is_due(clock::time_point now) const {
  const counts& jobs = tally_.totals();
  const auto since = now - last_review_;
  if (seq_ < horizon_ || jobs.idle + jobs.held == 0) return false;
  // Between two short jobs, none runs for a moment.
  const bool stalled = jobs.running == 0 && (jobs.idle == 0 || now - last_event_ >= 250ms);
  if (stalled && changed_) return since >= review_cost_;  // This may be the end, which must not be put off.
  const clock::duration pause = stalled ? 3s : requests_changed_ ? 1s : 30s;
  // However many jobs wait, routine reviews take a small share of the node's time.
  return since >= std::max(pause, 10 * review_cost_);
}

void follower::review_jobs() {
  const auto start = clock::now();
  review_ = source_.review_waiting();
  horizon_ = node_.node(true).seq;
  changed_ = requests_changed_ = false;
  last_review_ = clock::now();
  review_cost_ = last_review_ - start;

  if (!is_over()) explain(review_.misfits);
  if (!review_.to_be_released.empty()) {
    say_once("release", fmt::format("Waiting for periodic_release to release the held {}.\n",
                                    ids_text(review_.to_be_released)));
  }
  const counts& jobs = tally_.totals();
  if (review_.hopeful == 0 || jobs.running > 0 || start - last_event_ < 3s) return;
  if (review_.has_machines) {
    if (review_.first_waiting) explain_wait(*review_.first_waiting);
  } else {
    say_once("empty", "The pool has no machines. Waiting for one to join.\n");
  }
}

void follower::explain_wait(job_id waiting) {
  try {
    const explanation found = ask_why(node_, to_string(waiting));
    if (found.state == "idle") say_once(found.stuck ? "stuck" : "busy", found.text());
  } catch (const input_error& fault) {
    say_once("unexplained", fmt::format("Jobs that fit are waiting, and {}.\n", fault.what()));
  }
}

void follower::say_once(const std::string& topic, const std::string& lines) {
  if (said_.insert(topic).second) display_.say(lines);
}

const exit_condition* follower::met_condition() const {
  const auto met =
      std::ranges::find_if(exits_, [&](const auto& each) { return each.holds(tally_.totals()); });
  return met == exits_.end() ? nullptr : &*met;
}

bool follower::is_over() const {
  if (out_of_date_ || seq_ < horizon_) return false;
  if (tally_.totals().active() == 0 || met_condition() != nullptr) return true;
  if (!exits_.empty() || changed_ || tally_.totals().running > 0) return false;
  const std::size_t in_vain = node_.node().personal ? review_.misfits.lasting() : 0;
  return review_.hopeful == 0 && review_.to_be_released.empty() && in_vain == review_.misfits.jobs().size();
}

void follower::read_for_summary(job_query query, const std::function<void(const classad::ad&)>& visit) {
  query.projection.emplace_back(submit::spool_attribute.text());
  query.projection.emplace_back(spooling::submit_folder_attribute.text());
  source_.read(std::move(query), [&](const classad::ad& job) {
    is_spooled_ |= job.contains(submit::spool_attribute);
    const auto places = fetch_ ? spooling::layout::of(job) : std::nullopt;
    visit(places ? places->at_home(job) : job);
  });
}

std::string follower::summary() {
  constexpr std::int64_t sampled_jobs = 200;
  constexpr std::int64_t measured_jobs = 2000;
  const counts& jobs = tally_.totals();
  std::string text = headline(jobs, began_ ? std::optional(clock::now() - *began_) : std::nullopt);
  if (fetch_) text += fetch_();
  output_list outputs;
  read_for_summary(
      {.constraint = "NumJobStarts > 0", .projection = output_list::attributes(), .limit = sampled_jobs},
      [&](const classad::ad& job) { outputs.add(job); });
  if (!is_spooled_ || fetch_) {
    text += outputs.text();
  } else if (jobs.active() == 0) {
    text += command_row("fetch", "transfer_data");
  }
  if (jobs.succeeded > 0) {
    usage_review used;
    source_.read(
        {.constraint = "JobStatus == 4", .projection = usage_review::attributes(), .limit = measured_jobs},
        [&](const classad::ad& job) { used.add(job); });
    text += used.text(jobs.succeeded);
  }
  if (jobs.failed + jobs.removed + jobs.held > 0) {
    trouble_list troubles;
    read_for_summary(
        {.constraint = "JobStatus == 3 || JobStatus == 5 || (JobStatus == 4 && (ExitBySignal =?= true || "
                       "ExitCode =!= (JobSuccessExitCode ?: 0)))",
         .projection = trouble_list::attributes()},
        [&](const classad::ad& job) { troubles.add(job); });
    text += troubles.text();
  }
  if (jobs.idle > 0 && !review_.misfits.jobs().empty()) text += '\n' + misfit_text(review_.misfits);
  if (jobs.active() > 0) {
    text +=
        fmt::format("\n{} in the queue.\n{}",
                    jobs.active() == 1 ? "1 job stays" : jobs_text(jobs.active()) + " stay", how_to_go_on());
  }
  return text;
}

std::string follower::command_row(std::string_view label, std::string_view command) const {
  return fmt::format("  {:<9}{}\n", label, command_text(command, source_.ids()));
}

std::string follower::how_to_go_on() const {
  return (tally_.totals().held > 0 ? command_row("release", "release") : "") + command_row("watch", "watch") +
         (is_spooled_ ? command_row("fetch", "transfer_data") : "") + command_row("remove", "rm");
}

}  // namespace troupe::cli::progress
