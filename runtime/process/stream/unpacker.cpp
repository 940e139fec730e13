#include "runtime/process/stream/unpacker.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "runtime/process/failures.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

void expect_intact(bool intact) {
  if (!intact) throw_error(EBADMSG, "the files were damaged on their way");
}

std::string checked_name(std::string_view name) {
  if (name.size() >= PATH_MAX || !stays_inside(name))
    throw_error(EPERM, "refused the name \"" + one_line(name) + '"');
  return std::string(name);
}

}  // namespace

failure unpacker::take(const chunk& part) {
  if (failed_) return failed_;
  try {
    read_records(part);
    if (ended_ && !failed_) complete();
  } catch (const std::exception& error) {
    failed_ = to_failure(error);
  }
  if (failed_) {
    current_ = {};
    abandon();
  }
  return failed_;
}

void unpacker::read_records(const chunk& part) {
  expect_intact(!ended_ && part.bytes.size() >= checksum_bytes);
  const std::string_view whole = part.bytes;
  std::string_view rest = whole.substr(0, whole.size() - checksum_bytes);
  checksum_ = extend_checksum(checksum_, rest);
  expect_intact(checksum_ == get_integer(whole.substr(rest.size())));
  while (!rest.empty()) {
    expect_intact(!ended_ && rest.size() >= record_header_bytes);
    const std::size_t length = get_integer(rest.substr(5, 4));
    expect_intact(length <= rest.size() - record_header_bytes);
    apply(static_cast<record_kind>(rest[0]), static_cast<std::uint32_t>(get_integer(rest.substr(1, 4))),
          rest.substr(record_header_bytes, length));
    rest.remove_prefix(record_header_bytes + length);
  }
  expect_intact(ended_ == part.last);
}

void unpacker::apply(record_kind kind, std::uint32_t number, std::string_view bytes) {
  if (kind == record_kind::data) {
    expect_intact(static_cast<bool>(current_.file));
    spare_store_reserve(current_.file.get(), bytes.size(), current_.use, current_.path);
    write_all(current_.file.get(), bytes, current_.path);
    content_bytes_ += bytes.size();
    return;
  }
  if (kind == record_kind::failure) {
    failed_ = {static_cast<int>(number), bytes.empty() ? "the sender failed" : one_line(bytes)};
    ended_ = true;
    return;
  }
  if (kind == record_kind::end_of_file) return close_file(number == as_offered_flag);
  expect_intact(!current_.file);
  if (kind == record_kind::end) {
    ended_ = true;
    return;
  }
  if (kind == record_kind::restored) return begin_restored();
  if (kind == record_kind::offer || kind == record_kind::url) return note_absent(kind, number, bytes);
  expect_intact(kind == record_kind::folder || kind == record_kind::file || kind == record_kind::executable);
  const std::string name = checked_name(bytes);
  const mode_t mode = number & ACCESSPERMS;
  if (kind == record_kind::folder) return make_folder(name, mode | S_IRWXU);
  current_ = begin_file(name, mode | S_IRUSR, kind == record_kind::executable);
}

void unpacker::note_absent(record_kind kind, std::uint32_t number, std::string_view bytes) {
  const std::size_t source = kind == record_kind::offer ? sizeof(std::int64_t) : 0;
  const std::size_t source_end = bytes.find('\0', source);
  expect_intact(source_end != std::string_view::npos);
  absent_file file{checked_name(bytes.substr(source_end + 1)), (number & ACCESSPERMS) | S_IRUSR,
                   (number & executable_flag) != 0, std::string(bytes.substr(source, source_end - source)),
                   static_cast<std::int64_t>(get_integer(bytes.substr(0, source)))};
  expect_intact(file.size >= 0);
  if (kind == record_kind::url) return take_url(std::move(file));
  take_offer(std::move(file));
}

void unpacker::take_offer(absent_file&& /*file*/) {
  expect_intact(false);
}

void unpacker::take_url(absent_file&& /*file*/) {
  expect_intact(false);
}

void unpacker::close_file(bool as_offered) {
  expect_intact(static_cast<bool>(current_.file));
  if (as_offered) confirm_offer();
  end_file(current_.file.get());
  // A network file system may report a full disk only now.
  if (::close(current_.file.release()) != 0) throw_errno("cannot write " + current_.path);
}

}  // namespace troupe::process
