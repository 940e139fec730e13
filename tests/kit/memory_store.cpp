#include "tests/kit/memory_store.hpp"

#include <utility>

namespace troupe::testing {
namespace {

class map_snapshot : public store::snapshot {
public:
  explicit map_snapshot(const memory_store::contents& rows) : rows_(rows) {}

  std::optional<std::string> get(std::string_view key) const override {
    const auto row = rows_.find(key);
    return row == rows_.end() ? std::nullopt : std::optional(row->second);
  }

  void scan(std::string_view from, std::string_view to, const visitor& visit) const override {
    auto row = rows_.lower_bound(from);
    while (row != rows_.end() && row->first < to && visit(row->first, row->second)) ++row;
  }

  void scan_back(std::string_view from, std::string_view to, const visitor& visit) const override {
    auto row = std::make_reverse_iterator(rows_.lower_bound(to));
    while (row != rows_.rend() && row->first >= from && visit(row->first, row->second)) ++row;
  }

private:
  const memory_store::contents& rows_;
};

}  // namespace

void memory_store::commit(troupe::store::batch changes, commit_callback done) {
  batches_.push_back(std::move(changes));
  callbacks_.push_back(std::move(done));
}

void memory_store::read(std::function<void(const troupe::store::snapshot&)> task) {
  reads_.push_back(std::move(task));
}

bool memory_store::sync() {
  write_waiting();
  const auto callbacks = std::exchange(callbacks_, {});
  const auto reads = std::exchange(reads_, {});
  for (const auto& done : callbacks) done(failure_);
  for (const auto& task : reads) task(map_snapshot(disk_));
  return !callbacks.empty() || !reads.empty();
}

void memory_store::crash() {
  batches_.clear();
  callbacks_.clear();
  reads_.clear();
  failure_.clear();
}

void memory_store::crash_after_writing() {
  write_waiting();
  crash();
}

void memory_store::write_waiting() {
  const auto batches = std::exchange(batches_, {});
  if (!failure_.empty()) return;
  for (const auto& each : batches) {
    for (const auto& [key, value] : each.changes()) {
      if (value) {
        disk_[key] = *value;
      } else {
        disk_.erase(key);
      }
    }
    if (on_written) on_written(each);
  }
}

}  // namespace troupe::testing
