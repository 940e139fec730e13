#include "tests/kit/clear_cipher.hpp"

#include <utility>
#include <vector>

#include "runtime/system/text.hpp"

namespace troupe::testing {
namespace {

class clear_cipher : public actors::link::cipher {
public:
  clear_cipher(const net::member& self, side which) : introduction_(self.id + ' ' + self.name) {
    for (const std::string& role : self.roles) introduction_ += ' ' + role;
    introduction_ += '\n';
    if (which == side::dialling) output_ = "\n";
  }

  void decrypt(std::string_view wire, std::string& plain) override {
    for (; !peer_ && !wire.empty(); wire.remove_prefix(1)) {
      if (wire.front() == '\n') {
        take_line();
      } else {
        line_ += wire.front();
      }
    }
    plain += wire;
  }

  void encrypt(std::string_view plain) override { output_ += plain; }
  std::string take_output() override { return std::exchange(output_, {}); }
  std::optional<net::member> peer() const override { return peer_; }

private:
  void take_line() {
    output_ += std::exchange(introduction_, {});
    if (line_.empty()) return;
    const std::vector<std::string> words = split_list(line_, " ");
    peer_ = {words.at(0), words.at(1), {words.begin() + 2, words.end()}};
  }

  std::string introduction_;
  std::string line_;
  std::string output_;
  std::optional<net::member> peer_;
};

}  // namespace

std::unique_ptr<actors::link::cipher> open_clear_cipher(const net::credentials& own,
                                                        actors::link::cipher::side which) {
  return std::make_unique<clear_cipher>(own.self(), which);
}

}  // namespace troupe::testing
