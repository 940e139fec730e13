#include "actors/link/cipher.hpp"

namespace troupe::actors::link {
namespace {

class tls_cipher : public cipher {
public:
  tls_cipher(const net::credentials& own, side which) : tls_(own, which) {}

  void decrypt(std::string_view wire, std::string& plain) override { tls_.decrypt(wire, plain); }
  void encrypt(std::string_view plain) override { tls_.encrypt(plain); }
  std::string take_output() override { return tls_.take_output(); }
  std::optional<net::member> peer() const override { return tls_.peer(); }

private:
  net::tls_session tls_;
};

}  // namespace

std::unique_ptr<cipher> open_tls(const net::credentials& own, cipher::side which) {
  return std::make_unique<tls_cipher>(own, which);
}

}  // namespace troupe::actors::link
