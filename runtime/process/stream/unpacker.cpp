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
    write_all(current_.file.get(), bytes, current_.path);
    content_bytes_ += bytes.size();
    return;
  }
  if (kind == record_kind::failure) {
    failed_ = {static_cast<int>(number), bytes.empty() ? "the sender failed" : one_line(bytes)};
    ended_ = true;
    return;
  }
  if (kind == record_kind::end_of_file) return close_file();
  expect_intact(!current_.file);
  if (kind == record_kind::end) {
    ended_ = true;
    return;
  }
  expect_intact(kind == record_kind::folder || kind == record_kind::file || kind == record_kind::executable);
  const std::string name(bytes);
  if (name.size() >= PATH_MAX || !stays_inside(name))
    throw_error(EPERM, "refused the name \"" + one_line(name) + '"');
  const mode_t mode = number & ACCESSPERMS;
  if (kind == record_kind::folder) return make_folder(name, mode | S_IRWXU);
  current_ = begin_file(name, mode | S_IRUSR, kind == record_kind::executable);
}

void unpacker::close_file() {
  expect_intact(static_cast<bool>(current_.file));
  end_file(current_.file.get());
  // A network file system may report a full disk only now.
  if (::close(current_.file.release()) != 0) throw_errno("cannot write " + current_.path);
}

}  // namespace troupe::process
