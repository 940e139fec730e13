#include "actors/mirror/row_watch.hpp"

namespace troupe::actors::mirror {

row_watch::row_watch(const std::vector<store::row_key>& unsettled) {
  for (const store::row_key& key : unsettled) rows_[key] = 0;
}

void row_watch::follow(const store::mirror_page& page) {
  for (const store::mirror_row& row : page.history) rows_.erase(row.key);
  for (const store::row_key& key : page.gone) rows_.erase(key);
  for (const store::mirror_row& row : page.jobs) {
    if (row.unsettled) {
      rows_[row.key] = row.digest;
    } else {
      rows_.erase(row.key);
    }
  }
}

void row_watch::begin_round() {
  if (!next_) next_.emplace();
}

row_watch::digests row_watch::take(std::size_t most) {
  digests taken;
  auto row = next_ ? rows_.lower_bound(*next_) : rows_.end();
  for (; row != rows_.end() && taken.size() < most; ++row) taken.insert(taken.end(), *row);
  next_ = row == rows_.end() ? std::nullopt : std::optional(row->first);
  return taken;
}

}  // namespace troupe::actors::mirror
