#include "actors/link/channel.hpp"

#include <utility>

namespace troupe::actors::link {

namespace {

/// A buffer keeps the size of its largest use, so none that lasts gets much more than this.
constexpr std::size_t slice_bytes = std::size_t{64} << 10;

}  // namespace

void channel::feed(std::string_view wire) {
  tls_->decrypt(wire, received_);
}

std::optional<frame> channel::next_frame() {
  std::string_view rest = std::string_view(received_).substr(taken_);
  const std::optional<frame> next = take_frame(rest);
  taken_ = received_.size() - rest.size();
  if (!next && taken_ > 0) {
    received_.erase(0, std::exchange(taken_, 0));
    if (received_.empty() && received_.capacity() > slice_bytes) received_.shrink_to_fit();
  }
  return next;
}

void channel::flush() {
  const std::string plain = std::exchange(batch_, {});
  std::size_t done = 0;
  do {
    if (!plain.empty()) tls_->encrypt(std::string_view(plain).substr(done, slice_bytes));
    if (const std::string wire = tls_->take_output(); !wire.empty()) carrier_->write(connection_, wire);
    done += slice_bytes;
  } while (done < plain.size());
}

}  // namespace troupe::actors::link
