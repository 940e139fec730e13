#pragma once

#include <algorithm>
#include <exception>
#include <optional>
#include <vector>

#include "runtime/classad/internal/tree.hpp"
#include "runtime/classad/internal/work_account.hpp"
#include "runtime/classad/limits.hpp"

namespace troupe::classad {

/// An ad in which names are looked up, numbered within one evaluation. While that lasts, an ad value carries
/// its own scope, and a list value the scope in which it was written.
using scope_id = std::uint32_t;

/// Ends a whole evaluation with `error`, so that no isError() inside can catch it and go on.
struct limit_exceeded : std::exception {};

/// What making a string, a list's item or a name costs, beside its length.
inline constexpr std::size_t steps_per_allocation = 8;
inline constexpr std::size_t steps_per_exception = 500;

/// One evaluation. It allocates nothing until it meets a nested ad or builds a long string or a list.
class evaluator {
public:
  static constexpr scope_id my_scope = 0;
  static constexpr scope_id target_scope = 1;

  /// An attribute's expression, and the scope that it belongs to.
  struct binding {
    const expr* tree = nullptr;
    scope_id scope = my_scope;
  };

  evaluator(const ad& my, const ad* target, moment now) : sides_{&my, target}, now_(now) {}
  evaluator(const evaluator&) = delete;
  evaluator& operator=(const evaluator&) = delete;
  ~evaluator() { thread_work.spent += steps_spent(); }

  value evaluate(const expr& tree, scope_id scope);

  /// As `evaluate`, but undefined if the attribute is already being evaluated.
  value evaluate(binding attribute);

  /// What a name, or a selection from an ad, stands for. Its tree is null if that is no attribute.
  binding resolve(const expr& reference, scope_id scope);

  /// A scope for `nested`, an ad value, from which unknown names also reach the other side of the match.
  scope_id context_for(const value& nested);

  const ad& ad_of(scope_id scope) const;

  /// The same throughout the evaluation.
  std::int64_t now();

  /// These throw limit_exceeded.
  void spend(std::size_t steps) {
    steps_left_ -= static_cast<std::int64_t>(steps);
    if (steps_left_ < 0) throw limit_exceeded();
  }
  void spend_on_text(std::size_t bytes) { spend(bytes / bytes_per_step); }

  /// Adds to a list that is being built, and pays for the whole of the item, even if it is shared.
  void append(std::vector<expr>& list, value item);

  std::int64_t steps_left() const { return steps_left_; }
  std::int64_t steps_spent() const { return steps_allowed_ - steps_left_; }

private:
  struct nested_scope {
    value holder;
    scope_id outer;
    scope_id side;
    bool reaches_other_side;
  };

  struct active_attribute {
    const expr* tree;
    scope_id side;
    const active_attribute* caller;
  };

  /// What a name means: an attribute, a whole ad, the time, or nothing.
  struct meaning {
    enum class kind : std::uint8_t { nothing, attribute, whole_ad, time } what = kind::nothing;
    binding where;
  };

  static bool is_nested(scope_id scope) { return scope > target_scope; }
  const nested_scope& nested_at(scope_id scope) const { return nested_[scope - target_scope - 1]; }
  scope_id side_of(scope_id scope) const { return is_nested(scope) ? nested_at(scope).side : scope; }
  bool has_target() const { return sides_[target_scope] != nullptr; }
  scope_id add_scope(const value& nested, scope_id outer, bool reaches_other_side);

  meaning look_up(const name& word, scope_id scope);
  meaning look_up_unscoped(const name& word, scope_id scope);
  value value_of(const meaning& found);

  value evaluate_node(const node& top, scope_id scope);
  value evaluate_select(const node& top, scope_id scope);
  value select(const value& base, const name& word);
  value subscript(const value& base, const value& index);
  value evaluate_logic(const node& top, scope_id scope);
  value evaluate_chain(const node& top, scope_id scope);
  value evaluate_conditional(const node& top, scope_id scope);
  value evaluate_fallback(const node& top, scope_id scope);
  value evaluate_call(const node& top, scope_id scope);

  std::array<const ad*, 2> sides_;
  moment now_;
  const keywords& keywords_ = keywords::instance();
  std::int64_t steps_allowed_ = std::min(thread_work.for_one_evaluation, thread_work.left());
  std::int64_t steps_left_ = steps_allowed_;
  int depth_ = 0;
  const active_attribute* active_ = nullptr;
  std::vector<nested_scope> nested_;
};

}  // namespace troupe::classad
