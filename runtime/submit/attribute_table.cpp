#include "runtime/submit/attribute_table.hpp"

namespace troupe::submit {

attribute_table::cell& attribute_table::cell_of(const classad::name& name) {
  cell*& found = by_name_[name];
  if (found == nullptr) {
    found = &cells_.emplace_back();
    found->name = name;
  }
  return *found;
}

void attribute_table::note_change(cell& changed) {
  rules_.note_change(changed.read_by);
  if (!std::exchange(changed.may_differ, true)) changed_.push_back(&changed);
}

void attribute_table::set(const classad::name& name, classad::expr content) {
  cell& target = cell_of(name);
  if (std::exchange(target.set_in_run, run_) != run_) written_now_.push_back(&target);
  const auto [place, is_new] = target.by_writer.try_emplace(*rules_.running());
  if (is_new) {
    target.name = name;
    rules_.note_change(names_read_by_);
  } else if (place->second == content) {
    return;
  }
  place->second = std::move(content);
  note_change(target);
}

void attribute_table::end_rule() {
  const rule_id rule = *rules_.running();
  if (written_.size() <= rule.index) written_.resize(rule.index + 1);
  for (cell* earlier : written_[rule.index]) {
    if (earlier->set_in_run == run_) continue;
    earlier->by_writer.erase(rule);
    note_change(*earlier);
  }
  written_[rule.index].swap(written_now_);
  written_now_.clear();
  ++run_;
}

const classad::expr* attribute_table::find(const classad::name& name) {
  cell& found = cell_of(name);
  rules_.note_read(found.read_by);
  const auto later =
      rules_.running() ? found.by_writer.lower_bound(*rules_.running()) : found.by_writer.end();
  if (later == found.by_writer.begin()) return nullptr;
  const classad::expr& content = std::prev(later)->second;
  return content == classad::expr() ? nullptr : &content;
}

std::vector<classad::name> attribute_table::names() {
  rules_.note_read(names_read_by_);
  std::vector<classad::name> known;
  for (const cell& each : cells_) {
    if (!each.by_writer.empty()) known.push_back(each.name);
  }
  return known;
}

classad::ad attribute_table::take_first_job() {
  std::vector<classad::attribute> attributes;
  for (cell& each : cells_) {
    each.may_differ = false;
    if (each.by_writer.empty()) continue;
    each.in_first_job = each.by_writer.rbegin()->second;
    attributes.push_back({each.name, each.in_first_job});
  }
  changed_.clear();
  return classad::ad(std::move(attributes));
}

classad::ad attribute_table::differences() const {
  std::vector<classad::attribute> attributes;
  attributes.reserve(changed_.size());
  for (const cell* each : changed_) {
    classad::expr content = each->by_writer.empty() ? classad::expr() : each->by_writer.rbegin()->second;
    if (content != each->in_first_job) attributes.push_back({each->name, std::move(content)});
  }
  return attributes.empty() ? classad::ad() : classad::ad(std::move(attributes));
}

}  // namespace troupe::submit
