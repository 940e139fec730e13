#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "runtime/classad/ad.hpp"
#include "runtime/submit/agenda.hpp"

namespace troupe::submit {

/// The attributes that the rules have set for the job in hand. A rule's attributes stay from job to job,
/// until it runs again.
class attribute_table {
public:
  explicit attribute_table(agenda& rules) : rules_(rules) {}

  /// For the running rule.
  void set(const classad::name& name, classad::expr content);

  /// Removes what the running rule set in its last run but not in this one.
  void end_rule();

  /// What the rules before the running one have set. Null if that is nothing, or `undefined`.
  const classad::expr* find(const classad::name& name);

  /// Every name that `find` may know.
  std::vector<classad::name> names();

  /// The whole ad, from which `differences` then counts.
  classad::ad take_first_job();
  classad::ad differences() const;

private:
  struct cell {
    classad::name name;
    std::map<rule_id, classad::expr> by_writer;
    readers read_by;
    classad::expr in_first_job;
    bool may_differ = false;
    std::uint64_t set_in_run = 0;
  };

  cell& cell_of(const classad::name& name);
  void note_change(cell& changed);

  agenda& rules_;
  std::deque<cell> cells_;
  std::unordered_map<classad::name, cell*> by_name_;
  readers names_read_by_;
  /// By the index of a rule.
  std::vector<std::vector<cell*>> written_;
  std::vector<cell*> written_now_;
  std::uint64_t run_ = 1;
  std::vector<cell*> changed_;
};

}  // namespace troupe::submit
