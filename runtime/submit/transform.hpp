#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runtime/classad/ad.hpp"
#include "runtime/config/settings.hpp"

// HTCondor's language of ClassAd transforms, as JOB_TRANSFORM_* uses it. docs/policy.md describes it.
namespace troupe::submit {

/// The attributes that some transforms read, wrote or looked for in one ad. Another ad that differs in none
/// of them would be changed in the same way.
class footprint {
public:
  void add(const classad::name& attribute) { names_.insert(attribute); }
  void add_pattern(std::string pattern) { patterns_.push_back(std::move(pattern)); }
  /// The outcome depends on chance or time, or on attributes that cannot be named.
  void add_everything() { is_everything_ = true; }

  /// For after the last `add`.
  bool includes(const classad::name& attribute);

private:
  std::unordered_set<classad::name> names_;
  std::vector<std::string> patterns_;
  std::unordered_map<classad::name, bool> fits_a_pattern_;
  bool is_everything_ = false;
};

/// Any thread may apply it.
class transform {
public:
  /// The rules are the knob's value. They may not change the attributes that are `fixed`. Throws input_error,
  /// with the knob's file and line, for a statement that is malformed or not supported.
  transform(config::settings knobs, std::string knob, std::vector<classad::name> fixed);

  /// Changes `job`, which has no parent, if it meets the REQUIREMENTS. Throws input_error if a statement
  /// fails for this job.
  void apply(classad::ad& job, std::int64_t now, footprint& touched) const;

  /// The rules, followed by the values of the knobs that they name.
  std::string text_with_knobs() const;

private:
  class run;

  void read_line(const std::string& line, std::vector<bool>& branches_past_else);
  void check_command(std::string_view line) const;

  config::settings knobs_;
  std::string knob_;
  std::vector<classad::name> fixed_;
  /// Without NAME, REQUIREMENTS and TRANSFORM.
  std::string statements_;
  std::string requirements_text_;
  /// Absent if the text has macros.
  std::optional<classad::expr> requirements_ = classad::expr(true);
};

}  // namespace troupe::submit
