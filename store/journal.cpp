#include "store/journal.hpp"

#include <fmt/format.h>
#include <leveldb/write_batch.h>

#include <cassert>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"
#include "store/damage.hpp"
#include "store/disk_env.hpp"
#include "store/level_snapshot.hpp"
#include "store/own_keys.hpp"
#include "store/rehearsal_env.hpp"

namespace troupe::store {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t cache_bytes = 2 << 20;

std::string commit_key(std::int64_t number) {
  return fmt::format("{}{:019}", commit_prefix, number);
}

/// Without it, LevelDB would keep a diary that grows without bound.
class silent_logger : public leveldb::Logger {
  void Logv(const char*, std::va_list) override {}
};

leveldb::Options level_options(leveldb::Env& env, leveldb::Cache& cache) {
  static silent_logger logger;
  leveldb::Options options;
  options.env = &env;
  options.info_log = &logger;
  options.block_cache = &cache;
  options.paranoid_checks = true;
  options.max_open_files = 200;
  return options;
}

leveldb::Status open_level(const leveldb::Options& options, const fs::path& folder,
                           std::unique_ptr<leveldb::DB>& database) {
  database.reset();
  leveldb::DB* opened = nullptr;
  auto status = leveldb::DB::Open(options, folder, &opened);
  database.reset(opened);
  return status;
}

/// LevelDB's strict mode checks what it compacts, but rejects the torn last write of a power cut. The lax
/// mode gets past that, and the numbers of the commits then tell whether it dropped anything else.
std::unique_ptr<leveldb::DB> recover(const spool_paths& spool, const leveldb::Options& strict) {
  std::unique_ptr<leveldb::DB> database;
  auto status = open_level(strict, spool.database, database);
  if (status.IsCorruption()) {
    leveldb::Options lax = strict;
    lax.paranoid_checks = false;
    status = open_level(lax, spool.database, database);
    if (status.ok()) status = open_level(strict, spool.database, database);
  }
  if (!status.ok()) refuse_unopenable(spool, status);
  return database;
}

/// Reads every record against its checksum, and returns the number of the last commit.
std::int64_t audit(const spool_paths& spool, leveldb::DB& database) {
  std::optional<std::int64_t> format;
  std::vector<std::int64_t> commits;
  const std::unique_ptr<leveldb::Iterator> row(database.NewIterator(checked_sweep()));
  for (row->SeekToFirst(); row->Valid(); row->Next()) {
    const std::string_view key = view(row->key());
    if (key == format_key) format = to_integer(view(row->value()));
    if (key.starts_with(commit_prefix))
      commits.push_back(to_integer(key.substr(commit_prefix.size())).value_or(0));
  }
  refuse_if_newer(spool, format);
  if (!row->status().ok()) refuse_unreadable(spool, row->status());
  if (!format || commits.size() != 1) refuse_hole(spool);
  return commits.front();
}

void write_synced(leveldb::DB& database, leveldb::WriteBatch& changes) {
  leveldb::WriteOptions options;
  options.sync = true;
  const auto status = database.Write(options, &changes);
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

bool is_blank(const spool_paths& spool) {
  refuse_if_half_exchanged(spool);
  return !fs::exists(spool.database) && (!fs::exists(spool.acknowledged) || read_acknowledged(spool) == 0);
}

}  // namespace

std::int64_t inspect(const spool_paths& spool, const std::function<void(const snapshot&)>& task) {
  if (is_blank(spool)) throw input_error(fmt::format("there is no store in {}", spool.root.native()));
  const auto acknowledged = read_acknowledged(spool);
  if (!fs::exists(spool.database))
    acknowledged ? refuse_missing_database(spool) : refuse_acknowledged_file(spool);

  const auto rehearsal = make_rehearsal_env();
  const std::unique_ptr<leveldb::Cache> cache(leveldb::NewLRUCache(cache_bytes));
  const auto database = recover(spool, level_options(*rehearsal, *cache));
  const std::int64_t last_commit = audit(spool, *database);
  if (!acknowledged) refuse_acknowledged_file(spool);
  if (last_commit < *acknowledged) refuse_behind(spool, last_commit, *acknowledged);
  if (task) task(level_snapshot(*database, spool));
  return last_commit;
}

journal::journal(const fs::path& spool)
    : spool_(spool), lock_(claim_spool(spool_)), cache_(leveldb::NewLRUCache(cache_bytes)) {
  if (is_blank(spool_)) create();
  // Recovery deletes the logs and tables that it thinks obsolete, so try it out first.
  last_commit_ = inspect(spool_);
  database_ = recover(spool_, level_options(disk_env(), *cache_));
  acknowledged_.emplace(spool_, last_commit_);
}

// A crash at any point leaves either a whole database or none, and 0 as the acknowledged number.
void journal::create() {
  acknowledged_.emplace(spool_, 0);
  fs::remove_all(spool_.draft);
  fs::create_directory(spool_.draft);
  fs::permissions(spool_.draft, fs::perms::owner_all);  // Jobs' environments hold secrets.

  auto options = level_options(disk_env(), *cache_);
  options.create_if_missing = true;
  std::unique_ptr<leveldb::DB> draft;
  if (const auto status = open_level(options, spool_.draft, draft); !status.ok()) {
    throw input_error(
        fmt::format("cannot create the store in {}: {}", spool_.root.native(), status.ToString()));
  }
  leveldb::WriteBatch first;
  first.Put(format_key, std::to_string(format_version));
  first.Put(commit_key(1), "");
  write_synced(*draft, first);
  draft.reset();

  sync_folder(spool_.draft);
  fs::rename(spool_.draft, spool_.database);
  sync_folder(spool_.root);
}

void journal::append(std::span<const batch> batches) {
  leveldb::WriteBatch changes;
  for (const batch& each : batches) {
    for (const auto& [key, value] : each.changes()) {
      assert(!key.starts_with(own_key_mark));
      value ? changes.Put(key, *value) : changes.Delete(key);
    }
  }
  // Each format opens the ones before it, and an older Troupe must not open what this one has written to.
  if (!std::exchange(format_written_, true)) changes.Put(format_key, std::to_string(format_version));
  changes.Delete(commit_key(last_commit_));
  changes.Put(commit_key(last_commit_ + 1), "");
  write_synced(*database_, changes);
  acknowledged_->record(++last_commit_);
}

void journal::read(const std::function<void(const snapshot&)>& task) const {
  task(level_snapshot(*database_, spool_));
}

}  // namespace troupe::store
