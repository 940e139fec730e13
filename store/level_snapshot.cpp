#include "store/level_snapshot.hpp"

#include "store/damage.hpp"
#include "store/own_keys.hpp"

namespace troupe::store {
namespace {

bool offer(const leveldb::Iterator& row, const snapshot::visitor& visit) {
  const std::string_view key = view(row.key());
  return key.starts_with(own_key_mark) || visit(key, view(row.value()));
}

}  // namespace

leveldb::ReadOptions checked_sweep() {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  options.fill_cache = false;
  return options;
}

level_snapshot::level_snapshot(leveldb::DB& database, const spool_paths& spool)
    : database_(database), spool_(spool) {
  options_.verify_checksums = true;
  options_.snapshot = database.GetSnapshot();
}

level_snapshot::~level_snapshot() {
  database_.ReleaseSnapshot(options_.snapshot);
}

std::optional<std::string> level_snapshot::get(std::string_view key) const {
  if (key.starts_with(own_key_mark)) return std::nullopt;
  std::string value;
  const auto status = database_.Get(options_, {key.data(), key.size()}, &value);
  if (status.IsNotFound()) return std::nullopt;
  if (!status.ok()) refuse_unreadable(spool_, status);
  return value;
}

void level_snapshot::scan(std::string_view from, std::string_view to, const visitor& visit) const {
  const auto row = seek(from);
  while (is_on_row(*row) && view(row->key()) < to && offer(*row, visit)) row->Next();
}

void level_snapshot::scan_back(std::string_view from, std::string_view to, const visitor& visit) const {
  const auto row = seek(to);
  is_on_row(*row) ? row->Prev() : row->SeekToLast();
  while (is_on_row(*row) && view(row->key()) >= from && offer(*row, visit)) row->Prev();
}

std::unique_ptr<leveldb::Iterator> level_snapshot::seek(std::string_view key) const {
  std::unique_ptr<leveldb::Iterator> row(database_.NewIterator(options_));
  row->Seek({key.data(), key.size()});
  return row;
}

// An iterator skips a damaged block and stays valid, so every step is checked.
bool level_snapshot::is_on_row(const leveldb::Iterator& row) const {
  if (const auto status = row.status(); !status.ok()) refuse_unreadable(spool_, status);
  return row.Valid();
}

}  // namespace troupe::store
