#include "runtime/process/stream/packer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "runtime/process/failures.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/stream/file_version.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::process {
namespace {

constexpr std::size_t longest_text = std::size_t{4} * PATH_MAX;
/// Beyond this, a chunk has room only for one name or failure, two ends, a mark and the checksum.
constexpr std::size_t full_chunk = chunk_bytes - longest_text - 4 * record_header_bytes - checksum_bytes;

}  // namespace

packer::packer(std::vector<input_file> files, bool offer_large, failure afterwards)
    : pending_(std::move(files)), offer_large_(offer_large), afterwards_(std::move(afterwards)) {
  std::reverse(pending_.begin(), pending_.end());
}

chunk packer::next() {
  if (ended_) return {{}, true};
  try {
    while (bytes_.size() + record_header_bytes < full_chunk && (file_ || !pending_.empty())) {
      if (file_) {
        add_data();
        continue;
      }
      const input_file entry = std::move(pending_.back());
      pending_.pop_back();
      add_entry(entry);
    }
    ended_ = !file_ && pending_.empty();
    if (ended_) failed_ = afterwards_;
    if (ended_ && !failed_) add_record(record_kind::end, 0, {});
  } catch (const std::exception& error) {
    failed_ = to_failure(error);
    ended_ = true;
    file_.reset();
  }
  if (failed_) {
    add_record(record_kind::failure, static_cast<std::uint32_t>(failed_.number),
               std::string_view(failed_.text)
                   .substr(0, std::min(longest_text,
                                       chunk_bytes - checksum_bytes - record_header_bytes - bytes_.size())));
  }
  checksum_ = extend_checksum(checksum_, bytes_);
  bytes_.append(checksum_bytes, '\0');
  put_integer(&bytes_[bytes_.size() - checksum_bytes], checksum_, checksum_bytes);
  return {std::exchange(bytes_, {}), ended_};
}

void packer::add_record(record_kind kind, std::uint32_t number, std::string_view bytes) {
  char header[record_header_bytes] = {static_cast<char>(kind)};
  put_integer(header + 1, number, 4);
  put_integer(header + 5, bytes.size(), 4);
  bytes_.append(header, sizeof header).append(bytes);
}

void packer::add_entry(const input_file& entry) {
  if (entry.restored) {
    add_record(record_kind::restored, 0, {});
    offer_large_ = false;  // No other job has a use for them.
  }
  if (is_url(entry.path)) return add_url(entry);
  if (entry.name.size() >= PATH_MAX) throw_error(ENAMETOOLONG, "cannot send " + entry.path);
  struct stat facts {};
  if (::lstat(entry.path.c_str(), &facts) != 0) throw_errno("cannot read " + entry.path);
  if (S_ISLNK(facts.st_mode)) {
    if (::stat(entry.path.c_str(), &facts) != 0) throw_errno("cannot follow the link " + entry.path);
    if (S_ISDIR(facts.st_mode)) throw_error(ENOTSUP, "cannot send " + entry.path + ", a link to a folder");
  }
  if (S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode)) return;
  const mode_t mode = facts.st_mode & ACCESSPERMS;
  if (S_ISDIR(facts.st_mode)) return add_folder(entry, mode);
  if (S_ISREG(facts.st_mode) && facts.st_size > 0) {
    file_ = open_at_once(entry.path, O_RDONLY);
    if (offer_large_ && facts.st_size >= smallest_offer_bytes && add_offer(entry, mode)) return;
    file_path_ = entry.path;
    file_version_ = entry.version;
    // A file that keeps growing must not keep the stream going.
    file_bytes_left_ = static_cast<std::uint64_t>(facts.st_size);
  }
  add_record(entry.executable ? record_kind::executable : record_kind::file,
             entry.executable ? mode | 0555 : mode, entry.name);
  if (!file_) add_record(record_kind::end_of_file, 0, {});
}

void packer::add_folder(const input_file& entry, mode_t mode) {
  const descriptor folder = open_at_once(entry.path, O_RDONLY | O_DIRECTORY);
  auto names = list_folder(folder.get());
  if (errno != 0) throw_errno("cannot list " + entry.path);
  const std::string place = tidy_name(entry.name);
  if (!place.empty()) add_record(record_kind::folder, mode, place);
  std::sort(names.rbegin(), names.rend());
  for (const auto& name : names) pending_.push_back({join_path(entry.path, name), join_path(place, name)});
}

/// Offers `file_`, which the user could open. One that is changing just now is not offered.
bool packer::add_offer(const input_file& entry, std::uint32_t mode) {
  struct stat facts {};
  const std::string version = settled_version(file_.get(), facts);
  if (version.empty()) return false;
  std::string bytes(sizeof(std::int64_t), '\0');
  put_integer(bytes.data(), static_cast<std::uint64_t>(facts.st_size), bytes.size());
  add_record(record_kind::offer, entry.executable ? mode | 0555 | executable_flag : mode,
             bytes + version + '\0' + entry.name);
  offered_.push_back({entry.path, entry.name, entry.executable, version});
  file_.reset();
  return true;
}

void packer::add_url(const input_file& entry) {
  const std::string bytes = entry.path + '\0' + entry.name;
  if (bytes.size() > longest_text) throw_error(ENAMETOOLONG, "cannot fetch " + url_to_show(entry.path));
  add_record(record_kind::url, entry.executable ? 0755 | executable_flag : 0644, bytes);
}

void packer::add_data() {
  const std::size_t start = bytes_.size();
  const std::size_t content = start + record_header_bytes;
  const std::size_t wanted = std::min<std::uint64_t>(file_bytes_left_, full_chunk - content);
  if (wanted > chunk_bytes / 4) bytes_.reserve(chunk_bytes);
  add_record(record_kind::data, 0, {});
  bytes_.resize(content + wanted);
  const ssize_t result = ::read(file_.get(), &bytes_[content], wanted);
  if (result <= 0) {
    const int number = result < 0 ? errno : EIO;
    bytes_.resize(start);
    throw_error(number, result < 0 ? "cannot read " + file_path_ : file_path_ + " shrank while it was sent");
  }
  const auto count = static_cast<std::size_t>(result);
  bytes_.resize(content + count);
  put_integer(&bytes_[content - 4], count, 4);
  content_bytes_ += count;
  file_bytes_left_ -= count;
  if (file_bytes_left_ > 0) return;
  const bool as_offered = !file_version_.empty() && has_version(file_.get(), file_version_);
  file_.reset();
  add_record(record_kind::end_of_file, as_offered ? as_offered_flag : 0, {});
}

}  // namespace troupe::process
