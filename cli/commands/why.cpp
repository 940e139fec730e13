#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/command.hpp"
#include "cli/explanation.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"

namespace troupe::cli {

namespace {

int run_why(arguments words) {
  std::string word;
  options("troupe why", "Says why a job waits, shows the evidence, and tells what would let it start.",
          "troupe why 12.0")
      .positional("ID", "a job, or a cluster for each kind of job in it", word)
      .parse(words);
  job_selection jobs;
  jobs.add_id(word);
  const std::string& id = jobs.ids.front();
  client gateway = connect(config::settings::load());
  if (names_one_job(id)) {
    write_output(ask_why(gateway, id).text());
  } else if (!explain_queue(gateway, jobs.query())) {
    write_output(ask_why(gateway, id + ".0").text());  // The whole cluster has ended, or never was.
  }
  return 0;
}

const registration why_command({"why", "", "Say why a job waits", run_why});

}  // namespace

}  // namespace troupe::cli
