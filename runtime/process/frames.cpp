#include "runtime/process/frames.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace troupe::process {
namespace {

struct frame_header {
  std::uint32_t body_size;
  std::uint32_t kind;
  std::uint64_t lane;
};
static_assert(sizeof(frame_header) == frame_header_bytes);

constexpr std::size_t smallest_read = std::size_t{8} << 10;
constexpr std::size_t largest_read = std::size_t{512} << 10;
constexpr std::size_t largest_shared_piece = std::size_t{64} << 10;

}  // namespace

std::string make_frame(const frame& content) {
  std::string bytes(frame_header_bytes, '\0');
  bytes += content.body;
  seal_frame(bytes, content.kind, content.lane);
  return bytes;
}

void seal_frame(std::string& bytes, std::uint32_t kind, std::uint64_t lane) {
  const frame_header header{static_cast<std::uint32_t>(bytes.size() - frame_header_bytes), kind, lane};
  std::memcpy(bytes.data(), &header, sizeof header);
}

bool frame_reader::receive(int socket) {
  bytes_.erase(0, std::exchange(taken_, 0));
  const std::size_t held = bytes_.size();
  const std::size_t room = std::clamp(missing_, smallest_read, largest_read);
  bytes_.resize(held + room);
  const ssize_t count = ::recv(socket, bytes_.data() + held, room, MSG_DONTWAIT);
  const bool open = count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
  bytes_.resize(held + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return open;
}

std::optional<frame> frame_reader::next() {
  const std::string_view rest = std::string_view(bytes_).substr(taken_);
  missing_ = 0;
  if (rest.size() < frame_header_bytes) {
    // A connection at rest holds no buffer.
    if (rest.empty()) {
      std::string().swap(bytes_);
      taken_ = 0;
    }
    return std::nullopt;
  }
  frame_header header{};
  std::memcpy(&header, rest.data(), sizeof header);
  if (header.body_size > body_limit_) throw std::runtime_error("an oversized message arrived");
  const std::size_t size = frame_header_bytes + header.body_size;
  if (rest.size() < size) {
    missing_ = size - rest.size();
    return std::nullopt;
  }
  taken_ += size;
  return frame{header.kind, header.lane, rest.substr(frame_header_bytes, header.body_size)};
}

void frame_writer::add(std::string bytes) {
  if (bytes.empty()) return;
  if (!pieces_.empty() && pieces_.back().size() + bytes.size() <= largest_shared_piece) {
    pieces_.back() += bytes;
  } else {
    pieces_.push_back(std::move(bytes));
  }
}

void frame_writer::flush(int socket) {
  for (; !pieces_.empty(); pieces_.pop_front()) {
    const std::string_view rest = std::string_view(pieces_.front()).substr(sent_);
    const ssize_t count = ::send(socket, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EPIPE && errno != ECONNRESET) return;
    sent_ += count < 0 ? rest.size() : static_cast<std::size_t>(count);
    if (sent_ < pieces_.front().size()) return;
    sent_ = 0;
  }
}

std::string frame_writer::unsent() const {
  std::string all;
  for (const std::string& piece : pieces_) all += piece;
  return all.substr(sent_);
}

}  // namespace troupe::process
