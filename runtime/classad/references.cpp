#include <algorithm>
#include <unordered_set>

#include "runtime/classad/ad.hpp"
#include "runtime/classad/internal/lexer.hpp"
#include "runtime/classad/internal/tree.hpp"

namespace troupe::classad {

namespace {

/// Names in order of first appearance.
class name_list {
public:
  void add(const name& added) {
    if (seen_.insert(added.key()).second) names_.push_back(added);
  }
  const std::vector<name>& names() const { return names_; }

  std::vector<name> sorted() const {
    auto result = names_;
    std::sort(result.begin(), result.end());
    return result;
  }

private:
  std::unordered_set<std::uint32_t> seen_;
  std::vector<name> names_;
};

/// Gathers what any number of expressions read.
class reference_finder {
public:
  name_list my;
  name_list target;
  name_list unscoped;
  /// The x of `nested.x`, which the ad around `nested` supplies if that lacks it.
  name_list selected;
  bool open_ended = false;
  bool stable = true;
  /// Whether an expression is evaluated inside other ads, so that the target's attributes can hide the own.
  bool changes_context = false;

  void visit(const expr& tree) {
    if (const node* top = node_of(tree)) return visit_node(*top);
    if (const auto* items = tree.literal()->as_list()) {
      for (const auto& item : *items) visit(item);
    } else if (const ad* nested = tree.literal()->as_ad()) {
      enclosing_.push_back(nested);
      for (const auto& each : nested->flattened()) visit(each.expr);
      enclosing_.pop_back();
    }
  }

private:
  bool is_bound(const name& word) const {
    return std::any_of(enclosing_.begin(), enclosing_.end(),
                       [&](const ad* each) { return each->contains(word); });
  }

  void note(name_list& list, const name& word) {
    list.add(word);
    if (word == words_.current_time) stable = false;
    if (words_.is_own_ad(word) || words_.is_other_ad(word) || words_.is_root_ad(word) ||
        word == words_.parent) {
      open_ended = true;
    }
  }

  void visit_node(const node& top) {
    if (top.kind == node_kind::reference) {
      if (!is_bound(top.label)) note(unscoped, top.label);
    } else if (top.kind == node_kind::root_reference) {
      note(my, top.label);
    } else if (top.kind == node_kind::select) {
      visit_selection(top.operands[0], top.label);
    } else if (const value* key = top.kind == node_kind::subscript ? top.operands[1].literal() : nullptr;
               key != nullptr && key->type() == value_type::string) {
      visit_selection(top.operands[0], key->text());
    } else {
      if (top.kind == node_kind::call) visit_call(top);
      for (const auto& operand : top.operands) visit(operand);
    }
  }

  void visit_selection(const expr& base, const name& word) {
    const name* scope = as_reference(base);
    if (scope != nullptr && words_.is_other_ad(*scope)) return note(target, word);
    if (scope != nullptr && words_.is_own_ad(*scope)) {
      if (!is_bound(word)) note(my, word);
      return;
    }
    visit(base);
    note(selected, word);
  }

  void visit_call(const node& top) {
    static const std::unordered_set<name> always_changing{"time", "currentTime", "dayTime", "timeZoneOffset",
                                                          "random"};
    static const std::unordered_set<name> now_by_default{"absTime", "formatTime"};
    static const std::unordered_set<name> contextual{"evalInEachContext", "countMatches"};
    static const name eval{"eval"};
    if (always_changing.contains(top.label)) stable = false;
    if (now_by_default.contains(top.label) && top.operands.empty()) stable = false;
    if (contextual.contains(top.label)) changes_context = true;
    if (top.label == eval && top.operands.size() == 1) visit_evaluated(top.operands[0].literal());
  }

  void visit_evaluated(const value* text) {
    if (text == nullptr || text->type() != value_type::string || in_evaluated_text_) {
      open_ended = true;
      stable = false;
      return;
    }
    in_evaluated_text_ = true;
    try {
      visit(parse_expr(text->text()));
    } catch (const syntax_error&) {
      // Such a call is always `error`, and reads nothing.
    }
    in_evaluated_text_ = false;
  }

  const keywords& words_ = keywords::instance();
  std::vector<const ad*> enclosing_;
  bool in_evaluated_text_ = false;
};

}  // namespace

references references_of(const expr& tree) {
  reference_finder finder;
  finder.visit(tree);
  return {finder.my.names(), finder.target.names(), finder.unscoped.names(), finder.open_ended};
}

bool is_stable(const expr& tree) {
  reference_finder finder;
  finder.visit(tree);
  return finder.stable;
}

closure closure_of(const ad& source, std::span<const name> start) {
  closure result;
  name_list own;
  name_list target;
  bool changes_context = false;
  for (const auto& each : start) own.add(each);
  for (std::size_t next = 0; next < own.names().size(); ++next) {
    const expr* tree = source.find(own.names()[next]);
    if (tree == nullptr || height_of(*tree) == 0) continue;
    reference_finder finder;
    finder.visit(*tree);
    for (const auto* list : {&finder.my, &finder.unscoped, &finder.selected}) {
      for (const auto& each : list->names()) own.add(each);
    }
    for (const auto* list : {&finder.target, &finder.selected}) {
      for (const auto& each : list->names()) target.add(each);
    }
    for (const auto& each : finder.unscoped.names()) {
      if (!source.contains(each)) target.add(each);
    }
    result.stable = result.stable && finder.stable;
    changes_context = changes_context || finder.changes_context;
    if (finder.open_ended && !std::exchange(result.open_ended, true)) {
      for (const auto& each : source.flattened()) own.add(each.name);
    }
  }
  if (changes_context) {
    for (const auto& each : own.names()) target.add(each);
  }
  result.own = own.sorted();
  result.target = target.sorted();
  return result;
}

}  // namespace troupe::classad
