#include <fmt/format.h>
#include <unistd.h>

#include "cli/client/destination.hpp"
#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"

namespace troupe::cli {

namespace {

int run_web(arguments words) {
  options("troupe web", "Prints a link that opens the dashboard and signs you in. It works once.",
          "xdg-open \"$(troupe web)\"")
      .parse(words);
  const classad::ad link = connect(config::settings::load()).post("/v1/sign-in-links", {});
  const std::string url = required_string(link, "url");
  write_output(url + '\n');
  if (::isatty(STDERR_FILENO) == 0) return 0;
  fmt::print(stderr, "Open it before {}. It signs one browser in as you, so keep it to yourself.\n",
             format_timestamp(required_integer(link, "expires")));
  if (url.starts_with("http://")) {
    const std::size_t port_start = url.rfind(':') + 1;
    fmt::print(stderr,
               "If your browser is on another machine, run there first: ssh -NL {0}:127.0.0.1:{0} HOST\n",
               url.substr(port_start, url.rfind('/') - port_start));
  }
  return 0;
}

const registration web_command({"web", "", "Print a one-time link to the dashboard", run_web});

}  // namespace

}  // namespace troupe::cli
