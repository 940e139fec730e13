#include <fmt/format.h>
#include <unistd.h>

#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/interactive/attach.hpp"

namespace troupe::cli {

namespace {

struct ssh_request {
  interactive::shell_request shell{.job = {}, .shells = interactive::own_shell()};
  interactive::attach_options options;
  destination server;
};

/// All that follows the id is the command, which the shell there splits again, as with ssh.
void read_job_and_command(interactive::shell_request& shell, const std::string& word, arguments& rest) {
  shell.job = one_job_in(word);
  if (!rest.empty() && rest.front() == "--") rest = rest.subspan(1);
  if (!rest.empty() && rest.front().starts_with('-'))
    throw input_error(fmt::format("{} is no command. Flags go before the job's id", rest.front()));
  shell.command = fmt::to_string(fmt::join(std::exchange(rest, {}), " "));
}

ssh_request read_ssh_request(arguments words) {
  ssh_request request;
  flags line(
      "troupe ssh [FLAG...] ID [COMMAND...]",
      "Opens a shell in the sandbox of a running job of yours, with the job's account, environment and\n"
      "limits, or runs COMMAND there. It exits with the status of the shell or the command.",
      "troupe ssh 12.0 ls -l");
  line.on("a|uto-retry", "wait for the job to start", request.options.waits)
      .on("r|emove-on-interrupt", "remove the job if this command is interrupted",
          request.options.removes_on_interrupt)
      .on("sh|ells LIST", "the shells to try, between commas, in place of $SHELL", request.shell.shells)
      .on("t|ty", "give COMMAND a tty, as top or an editor needs", request.shell.has_tty)
      .refuse("ss|h COMMAND", "no ssh program takes part. Copy files with rsync -e condor_ssh_to_job")
      .ignore("k|eygen-options OPTIONS")
      .refuse("X", "Troupe does not forward X11")
      .on("x", "", [](flag_reader&) {})
      .on_operand([&request](const std::string& word, arguments& rest) {
        read_job_and_command(request.shell, word, rest);
      });
  request.server.add_to(line);
  line.with_common_flags().parse(words);
  if (request.shell.job.empty()) throw input_error("name a job, as in 12.0");
  if (request.shell.command.empty() && ::isatty(STDIN_FILENO) == 1) request.shell.has_tty = true;
  return request;
}

int run_ssh(arguments words) {
  const ssh_request request = read_ssh_request(words);
  client node = connect(config::settings::load(), request.server);
  return interactive::attach(node, request.shell, request.options);
}

const registration ssh_command({"ssh", "condor_ssh_to_job", "Open a shell beside a running job", run_ssh});

}  // namespace

}  // namespace troupe::cli
