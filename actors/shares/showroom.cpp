#include "actors/shares/internal/showroom.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "actors/protocol/attributes.hpp"
#include "actors/shares/limits.hpp"
#include "runtime/classad/work.hpp"

namespace troupe::actors::shares {

namespace {

using classad::question;

/// Among so few, finding the kinds costs more than judging each.
constexpr std::size_t most_slots_ungrouped = 3;
/// What holding a job against the slots costs beside its evaluations.
constexpr std::int64_t steps_to_begin = 200;
constexpr std::int64_t slots_for_a_step = 8;

question of_job(const classad::name& attribute) {
  return question::of_attribute(classad::side::probe, attribute);
}

question of_slot(const classad::name& attribute) {
  return question::of_attribute(classad::side::row, attribute);
}

question knob_of_slot(const classad::expr& knob) {
  return question::of_expr(classad::side::row, knob);
}

}  // namespace

double ordered_rank(std::optional<double> rank) {
  return rank && !std::isnan(*rank) ? *rank : std::numeric_limits<double>::lowest();
}

showroom::showroom(const policy& rules, const std::vector<const classad::ad*>& slots, std::int64_t now)
    : table_(slots, now),
      ranks_{knob_of_slot(rules.pre_job_rank), of_job(attr::rank), knob_of_slot(rules.post_job_rank)},
      amounts_{attr::cpus, attr::memory, attr::disk} {
  slots_.resize(slots.size());
  rooms_.reserve(slots.size());
  for (const classad::ad* each : slots) {
    rooms_.emplace_back(resources_of(*each));
    note_named_resources(*each);
  }
  if (slots.size() <= most_slots_ungrouped) {
    for (row_id row = 0; row < slots.size(); ++row) show(row);
    return;
  }
  everything_.assign(ranks_.begin(), ranks_.end());
  everything_.push_back(knob_of_slot(rules.slot_weight()));
  for (const classad::name& attribute :
       {attr::requirements, attr::request_cpus, attr::request_memory, attr::request_disk, concurrency_limits})
    everything_.push_back(of_job(attribute));
  for (const classad::name& attribute :
       {attr::requirements, attr::cpus, attr::memory, attr::disk, attr::consumption_cpus,
        attr::consumption_memory, attr::consumption_disk, own_slot_weight})
    everything_.push_back(of_slot(attribute));
}

void showroom::note_named_resources(const classad::ad& slot) {
  for (const std::string& resource : named_resources_of(slot)) {
    if (std::ranges::find(named_, resource) != named_.end()) continue;
    named_.push_back(resource);
    amounts_.insert(amounts_.end(), {resource, "Available" + resource});
  }
}

void showroom::admit(const classad::ad& job) {
  if (everything_.empty() || kinds_seen_ == slots_.size()) return;
  table_.distinguish(job, everything_);
  for (const std::string& resource : named_) {
    if (!job.contains("Request" + resource)) continue;
    std::vector read{of_slot(machine_resources), of_slot(resource), of_job("Request" + resource)};
    if (job.contains("Require" + resource))
      read.insert(read.end(), {of_slot("Available" + resource), of_job("Require" + resource)});
    table_.distinguish(job, read);
  }
  if (std::exchange(kinds_seen_, table_.kind_count()) != table_.kind_count()) regroup();
}

void showroom::regroup() {
  std::vector<std::optional<row_id>> first(table_.kind_count());
  for (auto row = static_cast<row_id>(slots_.size()); row-- > 0;) {
    if (!slots_[row].carved) slots_[row].next = std::exchange(first[table_.kinds()[row]], row);
  }
  for (const std::optional<row_id>& row : first) {
    if (row && slots_[*row].edition == 0) show(*row);
  }
}

void showroom::show(row_id row) {
  changes_.push_back(row);
  shows_full_slots_ |= rooms_[row].cpus < 1;
  if (std::exchange(slots_[row].edition, changes_.size()) == 0) shown_.push_back(row);
}

void showroom::carved(row_id row, const resources& room) {
  exhibit& slot = slots_[row];
  if (!std::exchange(slot.carved, true) && slot.edition > 0) {
    std::optional<row_id> heir = slot.next;
    while (heir && slots_[*heir].carved) heir = slots_[*heir].next;
    if (heir) show(*heir);
  }
  rooms_[row] = space(room);
  show(row);
  table_.reread(row, amounts_);
}

std::vector<row_id> showroom::on_show(std::optional<std::size_t> since) {
  const auto is_full = [&](row_id row) { return rooms_[row].cpus < 1; };
  if (!since) {
    if (std::exchange(shows_full_slots_, false)) std::erase_if(shown_, is_full);
    return shown_;
  }
  std::vector<row_id> rows;
  for (std::size_t change = *since; change < changes_.size(); ++change) {
    const row_id row = changes_[change];
    if (slots_[row].edition == change + 1 && !is_full(row)) rows.push_back(row);
  }
  return rows;
}

void showroom::keep_suitable(const classad::ad& job, std::vector<row_id>& rows) {
  if (!classad::spend_work(steps_to_begin + std::ssize(rows) / slots_for_a_step)) return rows.clear();
  // Requests that are expressions mostly have a clause in Requirements, and `market::judge` sees to the rest.
  const auto least = [&](const classad::name& request) {
    const classad::expr* written = job.find(request);
    const classad::value* amount = written ? written->literal() : nullptr;
    return std::clamp<std::int64_t>(amount ? amount->as_integer().value_or(1) : 1, 1, std::int64_t{1} << 60);
  };
  const resources needs{least(attr::request_cpus), least(attr::request_memory), least(attr::request_disk)};
  std::size_t kept = 0;
  for (const row_id row : rows) {
    const space& room = rooms_[row];
    rows[kept] = row;
    kept += std::min({room.cpus - needs.cpus, room.memory_mib - needs.memory_mib,
                      room.disk_kib - needs.disk_kib}) >= 0;
  }
  rows.resize(kept);
  table_.keep_true(job, of_slot(attr::requirements), rows);
  table_.keep_true(job, of_job(attr::requirements), rows);
}

std::vector<double> showroom::rank(std::size_t which, const classad::ad& job, std::span<const row_id> rows) {
  std::vector<double> given = table_.numbers(job, ranks_[which], rows);
  const double otherwise = ranks_[which].my == classad::side::probe ? 0 : ordered_rank(std::nullopt);
  for (double& each : given) each = std::isnan(each) ? otherwise : each;
  return given;
}

std::vector<slot_ranks> showroom::ranks_of(const classad::ad& job, std::span<const row_id> rows) {
  std::vector<slot_ranks> ranks(rows.size());
  for (std::size_t which = 0; which < ranks_.size() && slots_.size() > 1; ++which) {
    const std::vector<double> given = rank(which, job, rows);
    for (std::size_t index = 0; index < rows.size(); ++index) ranks[index][which] = given[index];
  }
  return ranks;
}

std::optional<row_id> showroom::highest(const classad::ad& job, std::vector<row_id> rows) {
  if (rows.empty()) return std::nullopt;
  for (std::size_t which = 0; which < ranks_.size() && rows.size() > 1; ++which) {
    const std::vector<double> given = rank(which, job, rows);
    double top = given[0];
    std::size_t kept = 0;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (given[index] < top) continue;
      if (std::exchange(top, given[index]) < given[index]) kept = 0;
      rows[kept++] = rows[index];
    }
    rows.resize(kept);
  }
  return std::ranges::min(rows);
}

bool showroom::asks_the_same_everywhere(const classad::ad& job) {
  static const std::array terms{of_job(attr::request_cpus), of_slot(attr::consumption_cpus),
                                of_job(concurrency_limits)};
  return !table_.distinguish(job, terms);
}

}  // namespace troupe::actors::shares
