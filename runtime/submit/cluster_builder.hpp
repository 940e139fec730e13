#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string_view>
#include <vector>

#include "runtime/classad/work.hpp"
#include "runtime/submit/job_draft.hpp"

namespace troupe::submit {

/// Of macros and evaluation, before each job adds its own.
inline constexpr std::int64_t max_description_steps = 100'000'000;
/// In which all jobs together differ from the first. A value that is expanded once may be in each.
inline constexpr std::size_t max_differing_attributes = 40'000'000;

/// Turns the macros as they stand into job after job.
class cluster_builder {
public:
  explicit cluster_builder(const circumstances& given);
  cluster_builder(const cluster_builder&) = delete;
  cluster_builder& operator=(const cluster_builder&) = delete;

  /// Runs `describe`, which defines macros and adds jobs. `source` is the description's text, if it has one.
  submission build(std::string_view source, const std::function<void()>& describe);

  job_draft& draft() { return draft_; }
  macro_table& macros() { return draft_.macros(); }
  warning_list& warnings() { return warnings_; }

  /// Defines a macro whose value may refer to its earlier one. `+Attr` is `MY.Attr`.
  void assign(std::string_view name, std::string_view value, const config::location& where);

  /// Refuses jobs beyond the limit. Call it before adding them.
  void make_room(std::size_t items, std::int64_t count, const config::location& where);

  /// Adds `count` jobs for the item with this index, whose variables are already defined.
  void add_jobs(std::size_t item_index, std::int64_t count);

private:
  struct rule {
    std::function<void(job_draft&)> apply;
    bool first_job_only = false;
  };

  /// Carries what `reserve_cluster` threw past the handlers that would blame a line for it.
  struct failed_reservation {
    std::exception_ptr cause;
  };

  /// The automatic macros that show one number. A description may take either name for its own use.
  using counter = std::vector<macro*>;

  void set_counter(const counter& names, std::size_t number);
  std::string cluster_id();
  void add_rule(std::uint32_t stage, rule added);
  void add_standing_rules();
  void add_rules_for_new_macros();
  void define_automatic_macros();
  void add_job();
  void check_allowance() const;
  [[noreturn]] void refuse_without_executable();

  classad::work_allowance allowance_{max_description_steps};
  agenda agenda_;
  warning_list warnings_;
  job_draft draft_;
  std::vector<rule> rules_;
  counter process_;
  counter step_;
  counter row_;
  submission built_;
  std::size_t differing_attributes_ = 0;
};

}  // namespace troupe::submit
