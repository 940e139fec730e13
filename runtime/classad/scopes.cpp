#include "runtime/classad/internal/evaluator.hpp"

// The half of the evaluator that finds what names mean.
namespace troupe::classad {

const ad& evaluator::ad_of(scope_id scope) const {
  return is_nested(scope) ? *nested_at(scope).holder.as_ad() : *sides_[scope];
}

scope_id evaluator::add_scope(const value& nested, scope_id outer, bool reaches_other_side) {
  spend_on_text(sizeof(nested_scope));
  nested_.push_back({nested, outer, side_of(outer), reaches_other_side});
  return target_scope + static_cast<scope_id>(nested_.size());
}

scope_id evaluator::context_for(const value& nested) {
  const scope_id scope = internals::annex(nested);
  return is_nested(scope) ? add_scope(nested, nested_at(scope).outer, /*reaches_other_side=*/true) : scope;
}

evaluator::meaning evaluator::look_up(const name& word, scope_id scope) {
  using kind = meaning::kind;
  while (true) {
    if (const expr* found = ad_of(scope).find(word)) return {kind::attribute, {found, scope}};
    if (keywords_.is_own_ad(word)) return {kind::whole_ad, {nullptr, scope}};
    if (word == keywords_.current_time) return {kind::time};
    if (!is_nested(scope)) break;
    spend(1);
    scope = nested_at(scope).outer;
    if (word == keywords_.parent) return {kind::whole_ad, {nullptr, scope}};
  }
  if (has_target() && keywords_.is_other_ad(word)) return {kind::whole_ad, {nullptr, target_scope - scope}};
  if (!has_target() && keywords_.is_root_ad(word)) return {kind::whole_ad, {nullptr, scope}};
  return {};
}

evaluator::meaning evaluator::look_up_unscoped(const name& word, scope_id scope) {
  const meaning found = look_up(word, scope);
  if (found.what != meaning::kind::nothing || !has_target()) return found;
  if (is_nested(scope) && !nested_at(scope).reaches_other_side) return found;
  return look_up(word, target_scope - side_of(scope));
}

value evaluator::value_of(const meaning& found) {
  if (found.what == meaning::kind::attribute) return evaluate(found.where);
  if (found.what == meaning::kind::time) return now();
  if (found.what == meaning::kind::nothing) return {};
  const scope_id scope = found.where.scope;
  for (const ad* level = &ad_of(scope); level != nullptr; level = level->parent().get()) spend(level->size());
  value whole = is_nested(scope) ? nested_at(scope).holder : value(ad_of(scope));
  internals::set_annex(whole, scope);
  return whole;
}

value evaluator::evaluate(binding attribute) {
  if (node_of(*attribute.tree) == nullptr) return evaluate(*attribute.tree, attribute.scope);
  const active_attribute self{attribute.tree, side_of(attribute.scope), active_};
  for (const auto* other = active_; other != nullptr; other = other->caller) {
    if (other->tree == self.tree && other->side == self.side) return {};
  }
  spend(static_cast<std::size_t>(depth_) / 8);  // For the walk above.
  active_ = &self;
  value result = evaluate(*attribute.tree, attribute.scope);
  active_ = self.caller;
  return result;
}

evaluator::binding evaluator::resolve(const expr& reference, scope_id scope) {
  if (const name* word = as_reference(reference)) return look_up_unscoped(*word, scope).where;
  const node* selection = node_of(reference, node_kind::select);
  if (selection == nullptr) return {};
  const value base = evaluate(selection->operands[0], scope);
  return base.as_ad() != nullptr ? look_up(selection->label, internals::annex(base)).where : binding{};
}

value evaluator::evaluate_select(const node& top, scope_id scope) {
  const node* base = node_of(top.operands[0], node_kind::reference);
  if (base == nullptr) return select(evaluate(top.operands[0], scope), top.label);
  // MY.x and TARGET.x are most of matching, so they make no value of the whole ad.
  const meaning found = look_up_unscoped(base->label, scope);
  if (found.what == meaning::kind::whole_ad) return value_of(look_up(top.label, found.where.scope));
  return select(value_of(found), top.label);
}

value evaluator::select(const value& base, const name& word) {
  if (base.is_undefined()) return {};
  if (base.as_ad() != nullptr) return value_of(look_up(word, internals::annex(base)));
  if (base.as_list() == nullptr) return value::error();
  if (++depth_ > max_evaluation_depth) throw limit_exceeded();
  std::vector<expr> selected;
  for (const auto& item : *base.as_list())
    append(selected, select(evaluate(item, internals::annex(base)), word));
  --depth_;
  return value(std::move(selected));
}

value evaluator::subscript(const value& base, const value& index) {
  if (base.is_error() || index.is_error()) return value::error();
  if (base.is_undefined() || index.is_undefined()) return {};
  if (base.as_ad() != nullptr && index.type() == value_type::string) {
    spend(steps_per_allocation + index.text().size());
    const scope_id scope = internals::annex(base);
    const expr* found = ad_of(scope).find(index.text());
    return found != nullptr ? evaluate({found, scope}) : value();
  }
  const auto* items = base.as_list();
  if (items == nullptr || index.type() != value_type::integer) return value::error();
  const auto position = static_cast<std::size_t>(internals::integer_in(index));
  return position < items->size() ? evaluate({&(*items)[position], internals::annex(base)}) : value::error();
}

}  // namespace troupe::classad
