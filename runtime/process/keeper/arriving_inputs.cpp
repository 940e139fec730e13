#include "runtime/process/keeper/arriving_inputs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "runtime/process/failures.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/store_reserve.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

/// Each offer in a round holds a descriptor.
constexpr std::size_t offers_in_a_round = 64;
/// Between two pieces, the keeper heeds a stop and the lease.
constexpr std::size_t copy_piece_bytes = std::size_t{16} << 20;

}  // namespace

class arriving_inputs::receiver final : public unpacker {
public:
  explicit receiver(arriving_inputs& owner) : owner_(owner), is_first_(owner.asked_for_.empty()) {}

private:
  void make_folder(const std::string& name, mode_t mode) override {
    owner_.sandbox_.make_input_folder(name, mode);
  }

  opened_file begin_file(const std::string& name, mode_t mode, bool is_executable) override {
    name_ = name;
    as_offered_ = false;
    filling_.reset();
    supersede(name);
    std::string path = join_path(owner_.sandbox_.path(), name);
    auto asked = owner_.asked_for_.extract(name);
    if (!asked || !asked.mapped().cached) {
      return {owner_.sandbox_.begin_input(name, mode, is_executable), std::move(path)};
    }
    filling_ = std::move(asked.mapped());
    descriptor entry(::fcntl(filling_->cached.get(), F_DUPFD_CLOEXEC, 0));
    if (!entry) throw_errno("cannot write " + path);
    return {std::move(entry), std::move(path)};
  }

  void confirm_offer() override { as_offered_ = true; }

  void begin_restored() override { restoring_ = true; }

  void end_file(int fd) override {
    if (restoring_) return owner_.sandbox_.forget_input(name_);
    if (!filling_) return owner_.sandbox_.end_input(name_, fd);
    // A file that has changed since its offer serves this job, but no other.
    const off_t size = ::lseek(fd, 0, SEEK_CUR);
    owner_.cache_.settle(filling_->file.source, fd, as_offered_ && size == filling_->file.size);
    filling_->file.size = size;
    owner_.to_copy_.push_back(std::move(*filling_));
  }

  void take_offer(absent_file&& file) override {
    if (!is_first_) return unpacker::take_offer(std::move(file));
    const std::string name = file.name;
    supersede(name);
    owner_.undecided_.emplace(name, offer{std::move(file), owner_.offers_seen_++});
  }

  void take_url(absent_file&& file) override {
    const std::string name = file.name;
    supersede(name);
    owner_.urls_.emplace(name, std::move(file));
  }

  void complete() override {
    if (owner_.asked_for_.empty()) return;
    throw_error(ENOENT, "the input " + owner_.asked_for_.begin()->first + " is no longer a file");
  }

  /// Of two inputs with one name, the later counts.
  void supersede(const std::string& name) {
    owner_.undecided_.erase(name);
    owner_.urls_.erase(name);
  }

  arriving_inputs& owner_;
  bool is_first_;
  std::string name_;
  std::optional<offer> filling_;
  bool as_offered_ = false;
  bool restoring_ = false;
};

arriving_inputs::arriving_inputs(sandbox& place, const input_options& options, url_options for_urls)
    : sandbox_(place), cache_(place.execute_folder(), options), for_urls_(std::move(for_urls)) {
  stream_ = std::make_unique<receiver>(*this);
}

arriving_inputs::~arriving_inputs() = default;

failure arriving_inputs::take(const chunk& part) {
  if (!stream_) return {EBADMSG, "files arrived that were not asked for"};
  failure failed = stream_->take(part);
  if (part.last) stream_.reset();
  return failed;
}

std::vector<std::uint32_t> arriving_inputs::advance() {
  if (stream_) return {};
  if (!to_copy_.empty()) {
    copy_some();
  } else if (!undecided_.empty() && clock::now() >= consult_at_) {
    consult_cache();
  }
  if (undecided_.empty() && asked_for_.empty() && to_copy_.empty()) fetch_urls();
  if (asked_for_.empty()) return {};

  std::vector<std::uint32_t> wanted;
  wanted.reserve(asked_for_.size());
  for (const auto& [name, each] : asked_for_) wanted.push_back(each.place);
  stream_ = std::make_unique<receiver>(*this);
  return wanted;
}

void arriving_inputs::consult_cache() {
  using verdict = input_cache::verdict;
  for (auto next = undecided_.begin();
       next != undecided_.end() && asked_for_.size() + to_copy_.size() < offers_in_a_round;) {
    offer& each = next->second;
    auto [result, file] = cache_.look_up(each.file.source, each.file.size);
    if (result == verdict::coming) {
      ++next;
      continue;
    }
    each.cached = std::move(file);
    if (result == verdict::present) {
      to_copy_.push_back(std::move(each));
    } else {
      asked_for_.emplace(next->first, std::move(each));
    }
    next = undecided_.erase(next);
  }
  if (!asked_for_.empty() || !to_copy_.empty()) return waiting_since_.reset();
  // A lock cannot be polled for. Waiting so adds about an eighth to the filler's time.
  using namespace std::chrono_literals;
  const auto now = clock::now();
  if (!waiting_since_) waiting_since_ = now;
  consult_at_ = now + std::clamp<clock::duration>((now - *waiting_since_) / 8, 2ms, 500ms);
}

void arriving_inputs::copy_some() {
  const auto& [file, place, cached] = to_copy_.front();
  if (!copy_) copy_ = sandbox_.begin_input(file.name, file.mode, file.is_executable);
  if (copied_ < file.size) {
    // Where the file system can, the two files share their blocks until one is changed.
    const std::size_t piece = std::min(copy_piece_bytes, static_cast<std::size_t>(file.size - copied_));
    spare_store_reserve(copy_.get(), piece, disk_use::job_files, file.name);
    errno = EIO;
    if (::copy_file_range(cached.get(), &copied_, copy_.get(), nullptr, piece, 0) <= 0) {
      throw_errno("cannot write " + join_path(sandbox_.path(), file.name));
    }
  }
  if (copied_ < file.size) return;
  sandbox_.end_input(file.name, copy_.get());
  copy_.reset();
  copied_ = 0;
  to_copy_.pop_front();
}

void arriving_inputs::fetch_urls() {
  if (urls_.empty()) return;
  if (!download_) {
    url_batch batch{.sandbox = sandbox_.path(), .options = for_urls_};
    for (const auto& [name, file] : urls_)
      batch.files.push_back({file.source, join_path(batch.sandbox, name)});
    download_.emplace(batch);
    return;
  }
  if (!download_->finished()) return;
  if (download_->failed()) throw reported_failure(download_->failed());
  download_.reset();
  for (const auto& [name, file] : std::exchange(urls_, {})) sandbox_.adopt_input(name, file.is_executable);
}

arriving_inputs::clock::time_point arriving_inputs::wake_time() const {
  if (stream_ || download_) return clock::time_point::max();
  return to_copy_.empty() ? consult_at_ : clock::time_point{};
}

bool arriving_inputs::complete() const {
  return !stream_ && undecided_.empty() && to_copy_.empty() && urls_.empty();
}

}  // namespace troupe::process
