#include "actors/gateway/spool_book.hpp"

#include <algorithm>

#include "runtime/process/paths.hpp"
#include "store/job_spool.hpp"
#include "store/spool.hpp"

namespace troupe::actors::gateway {
namespace {

bool names_a_spool(std::string_view name) {
  return name.size() == 32 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::vector<std::string> names_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code none_yet;
  for (const auto& entry : std::filesystem::directory_iterator(folder, none_yet))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

}  // namespace

spool_book::spool_book(const config::settings& configured, process::host* helpers)
    : helpers_(helpers),
      root_(store::spool_paths(configured.string("SPOOL")).root),
      quota_(static_cast<std::uint64_t>(std::max<std::int64_t>(configured.bytes("SPOOL_QUOTA_BYTES"), 0))),
      lifetime_(configured.integer("SPOOL_LIFETIME", 1, 1'000'000'000)) {}

std::string spool_book::create(const std::string& owner) const {
  std::string name = process::random_name(process::random_name(""));
  store::make_job_spool(root_, owner, name);
  return name;
}

std::string spool_book::folder(const std::string& owner, std::string_view name) const {
  const std::filesystem::path path = store::job_spools(root_) / owner / name;
  std::error_code absent;
  return names_a_spool(name) && std::filesystem::is_directory(path, absent) ? path.native() : std::string();
}

std::vector<std::string> spool_book::owners() const {
  return names_in(store::job_spools(root_));
}

std::vector<std::string> spool_book::folders_of(const std::string& owner) const {
  const std::filesystem::path above = store::job_spools(root_) / owner;
  std::vector<std::string> folders;
  for (const std::string& name : names_in(above)) {
    if (names_a_spool(name)) folders.push_back(above / name);
  }
  return folders;
}

bool spool_book::charge(const std::string& owner, std::uint64_t bytes, std::uint64_t needed,
                        clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  account& own = accounts_[owner];
  if (now > own.trusted_until || needed > quota_ || own.used > quota_ - needed) return false;
  own.used += bytes;
  own.ever_charged += bytes;
  return true;
}

std::uint64_t spool_book::mark(const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  return accounts_[owner].ever_charged;
}

void spool_book::measured(const std::string& owner, std::uint64_t mark, std::uint64_t bytes,
                          clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  account& own = accounts_[owner];
  own.used = bytes + (own.ever_charged - mark);
  own.trusted_until = now + std::chrono::seconds(30);
}

}  // namespace troupe::actors::gateway
