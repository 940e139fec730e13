#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "net/tls_session.hpp"

namespace troupe::actors::link {

/// What a channel needs of a `net::tls_session`. The simulator, which makes millions of links, has its own.
class cipher {
public:
  using side = net::tls_session::side;

  virtual ~cipher() = default;
  virtual void decrypt(std::string_view wire, std::string& plain) = 0;
  virtual void encrypt(std::string_view plain) = 0;
  virtual std::string take_output() = 0;
  virtual std::optional<net::member> peer() const = 0;
};

std::unique_ptr<cipher> open_tls(const net::credentials& own, cipher::side which);

}  // namespace troupe::actors::link
