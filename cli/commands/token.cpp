#include <fmt/format.h>
#include <unistd.h>

#include "cli/client/destination.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"

namespace troupe::cli {

namespace {

int run_token(arguments words) {
  std::optional<std::int64_t> lifetime;
  options("troupe token", "Prints a bearer token with which a program can use the HTTP API as you.",
          "TOKEN=$(troupe token --lifetime 3600)")
      .value("--lifetime", "SECONDS", "how long the token is valid", lifetime)
      .parse(words);
  const access_token issued = connect(config::settings::load()).token(lifetime);
  write_output(issued.token + '\n');
  if (::isatty(STDERR_FILENO) != 0) {
    fmt::print(stderr, "Valid at {} until {}, in the header 'Authorization: Bearer TOKEN'.\n", issued.url,
               format_timestamp(issued.expires));
  }
  return 0;
}

const registration token_command({"token", "", "Print a token for the HTTP API", run_token});

}  // namespace

}  // namespace troupe::cli
