#include "runtime/submit/cluster_builder.hpp"
#include "runtime/classad/limits.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>

#include "runtime/submit/rules.hpp"
#include "runtime/submit/support.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

// Rules for `request_X` and `+Attr` come into being with their macros, and must still run in this order.
constexpr std::uint32_t commands_stage = 0;
constexpr std::uint32_t custom_resources_stage = 1;
constexpr std::uint32_t custom_attributes_stage = 2;
constexpr std::uint32_t requirements_stage = 3;

}  // namespace

cluster_builder::cluster_builder(const circumstances& given)
    : draft_(given, agenda_, warnings_),
      process_{&macros()["Process"], &macros()["ProcId"]},
      step_{&macros()["Step"]},
      row_{&macros()["Row"], &macros()["ItemIndex"]} {
  define_automatic_macros();
  add_standing_rules();
}

void cluster_builder::add_rule(std::uint32_t stage, rule added) {
  agenda_.add({stage, static_cast<std::uint32_t>(rules_.size())});
  rules_.push_back(std::move(added));
}

void cluster_builder::add_standing_rules() {
  for (const auto apply : {set_starting_values,
                           set_site_defaults,
                           set_universe,
                           set_folder,
                           set_container,
                           set_universe_details,
                           set_executable,
                           set_arguments,
                           set_environment,
                           set_input,
                           set_output,
                           set_error,
                           set_file_lists,
                           set_transfer_mode,
                           set_cpus,
                           set_memory,
                           set_disk,
                           set_gpus,
                           set_hold,
                           set_notification,
                           set_retries,
                           set_kill_signals,
                           set_lease,
                           set_concurrency_limits,
                           set_accounting,
                           set_credentials,
                           accept_idle_commands}) {
    add_rule(commands_stage, {apply});
  }
  for (const plain_command& known : plain_commands()) {
    add_rule(commands_stage, {[&known](job_draft& job) { set_plain(job, known); }});
  }
  add_rule(commands_stage, {set_sizes, true});
  for (const auto apply : {set_size_estimates, set_deferral, set_rank, set_site_overrides}) {
    add_rule(commands_stage, {apply});
  }
  add_rule(requirements_stage, {set_gpu_requirements});
  add_rule(requirements_stage, {set_url_schemes});
  add_rule(requirements_stage, {set_requirements});
}

void cluster_builder::add_rules_for_new_macros() {
  for (const macro* defined : macros().take_newly_defined()) {
    if (istarts_with(defined->name, "MY.")) {
      add_rule(custom_attributes_stage, {[defined](job_draft& job) { set_custom_attribute(job, *defined); }});
    } else if (istarts_with(defined->name, "request_") || istarts_with(defined->name, "require_")) {
      add_rule(custom_resources_stage, {[defined](job_draft& job) { set_custom_resource(job, *defined); }});
    }
  }
}

void cluster_builder::define_automatic_macros() {
  const circumstances& given = draft_.given();
  const std::tm today = fmt::localtime(static_cast<std::time_t>(given.who.now));
  const assignments automatic{{"JobId", "$(ClusterId).$(ProcId)"},
                              {"JobListId", "$(ClusterId)"},
                              {"Node", ""},
                              {"request_cpus", "$(RequestCpus)"},
                              {"request_memory", "$(RequestMemory)"},
                              {"IsLinux", "1"},
                              {"IsWindows", "0"},
                              {"SUBMIT_FILE", given.file != nullptr ? given.file->path : ""},
                              {"SUBMIT_TIME", std::to_string(given.who.now)},
                              {"YEAR", fmt::format("{:%Y}", today)},
                              {"MONTH", fmt::format("{:%m}", today)},
                              {"DAY", fmt::format("{:%d}", today)}};
  for (const auto& [name, value] : automatic) macros()[name].automatic = value;
  for (const char* knob : {"ARCH", "OPSYS", "OPSYSANDVER", "OPSYSMAJORVER", "OPSYSVER", "SPOOL"}) {
    macros()[knob].supply = [this, knob] { return draft_.knob(knob); };
  }
  for (const char* name : {"Cluster", "ClusterId"}) macros()[name].supply = [this] { return cluster_id(); };
  for (const counter* names : {&process_, &step_, &row_}) set_counter(*names, 0);
}

void cluster_builder::set_counter(const counter& names, std::size_t number) {
  const fmt::format_int text(number);
  for (macro* name : names) macros().set_automatic(*name, {text.data(), text.size()});
}

std::string cluster_builder::cluster_id() {
  try {
    if (!built_.cluster) built_.cluster = draft_.given().who.reserve_cluster();
  } catch (...) {
    throw failed_reservation{std::current_exception()};
  }
  return std::to_string(*built_.cluster);
}

void cluster_builder::assign(std::string_view name, std::string_view value, const config::location& where) {
  const std::string key = macro_name_of(name);
  if (!is_macro_name(key))
    fail_at(where, with_hint(fmt::format("'{}' is no command's name", excerpt(name)), name));
  if (value.find('\0') != std::string_view::npos) fail_at(where, fmt::format("{} holds a zero byte", key));
  macros().define(key, config::expand_self(key, value, macros(), draft_.outside()), where);
}

void cluster_builder::make_room(std::size_t items, std::int64_t count, const config::location& where) {
  const circumstances& given = draft_.given();
  const std::array<std::pair<std::int64_t, std::string_view>, 2> limits{
      {{given.configured.integer("MAX_JOBS_PER_SUBMISSION", 1, INT32_MAX), "MAX_JOBS_PER_SUBMISSION"},
       {given.file != nullptr ? given.file->max_jobs : 0, "-maxjobs"}}};
  if (count < 0 || count > INT32_MAX) fail_at(where, fmt::format("{} is no count of jobs", count));
  const std::size_t total = built_.jobs.size() + items * static_cast<std::size_t>(count);
  for (const auto& [limit, name] : limits) {
    if (limit > 0 && total > static_cast<std::size_t>(limit)) {
      fail_at(where, fmt::format("this makes {} jobs, and {} allows {}", total, name, limit));
    }
  }
}

void cluster_builder::add_jobs(std::size_t item_index, std::int64_t count) {
  add_rules_for_new_macros();
  set_counter(row_, item_index);
  for (std::int64_t step = 0; step < count; ++step) {
    set_counter(step_, static_cast<std::size_t>(step));
    set_counter(process_, built_.jobs.size());
    allowance_.extend(classad::max_steps_for_an_ad);
    add_job();
    check_allowance();
  }
}

void cluster_builder::check_allowance() const {
  if (!allowance_.is_used_up()) return;
  throw input_error(fmt::format(
      "the description's macros and expressions take more than the limit of {} steps, and {} for each job",
      max_description_steps, classad::max_steps_for_an_ad));
}

void cluster_builder::add_job() {
  const bool is_first = built_.jobs.empty();
  for (const rule_id random : draft_.take_random_rules()) agenda_.add(random);
  while (const auto due = agenda_.advance()) {
    const rule& next = rules_[due->index];
    if (next.first_job_only && !is_first) continue;
    next.apply(draft_);
    draft_.attributes().end_rule();
  }
  if (is_first) built_.cluster_ad = draft_.attributes().take_first_job();
  built_.jobs.push_back(draft_.attributes().differences());
  differing_attributes_ += built_.jobs.back().size();
  if (differing_attributes_ > max_differing_attributes) {
    throw input_error(fmt::format("the jobs differ from the first in more than the limit of {} attributes",
                                  max_differing_attributes));
  }
  for (const std::string& text : without_effect(is_first ? built_.cluster_ad : built_.jobs.back())) {
    warnings_.add(text);
  }
}

void cluster_builder::refuse_without_executable() {
  constexpr std::array<std::string_view, 1> wanted{"executable"};
  const std::string cause = "the description names no executable";
  for (const macro& each : macros().all()) {
    if (!each.value) continue;
    if (iequals(each.name, wanted[0])) command{*each.value, &each}.reject("this leaves the executable empty");
    if (nearest_name(each.name, wanted)) {
      fail_at(each.where, fmt::format("{}. Is '{}' meant to be 'executable'?", cause, each.name));
    }
  }
  const submit_file* file = draft_.given().file;
  throw input_error(file != nullptr ? fmt::format("{}: {}", file->name, cause) : cause);
}

submission cluster_builder::build(std::string_view source, const std::function<void()>& describe) {
  try {
    describe();
  } catch (const failed_reservation& failure) {
    std::rethrow_exception(failure.cause);
  } catch (const no_executable&) {
    refuse_without_executable();
  } catch (const input_error& error) {
    check_allowance();  // Past it, any expression looks faulty.
    // A doubtful row or command is often the cause of a fault that shows elsewhere.
    std::string message = error.what();
    for (const std::string& text : warnings_.take()) message += "\nAlso: " + text;
    throw input_error(message);
  }
  const submit_file* file = draft_.given().file;
  if (!built_.jobs.empty())
    warn_of_typos(macros(), source, file == nullptr || file->warn_of_unused, warnings_);
  built_.warnings = warnings_.take();
  return std::move(built_);
}

}  // namespace troupe::submit
