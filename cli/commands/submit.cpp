#include <fmt/format.h>

#include <cstdio>

#include "cli/client/destination.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/interactive/interactive_job.hpp"
#include "cli/spooling/upload.hpp"
#include "cli/submission.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/submit/queue_statement.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

enum class submit_style : std::uint8_t { usual, terse, verbose };

struct submit_request {
  std::optional<std::string> path;
  submit::assignments preset;
  std::vector<std::string> appended;
  /// These follow `appended`, so that they win.
  std::vector<std::string> batch_lines;
  std::optional<std::string> queue;
  std::int64_t max_jobs = 0;
  bool allow_crlf_script = false;
  bool toggle_unused = false;
  submit_style style = submit_style::usual;
  /// Where a dry run writes its ads.
  std::optional<std::string> dry_run;
  bool whole_ads = false;
  std::int64_t dry_run_cluster = 1;
  destination server;
  bool spool = false;
  bool interactive = false;
  /// Held back, because a tool may take the first thing printed for the id.
  std::vector<std::string> warnings;

  void set_path(const std::string& given) {
    if (path) throw input_error(fmt::format("give one submit file, not both {} and {}", *path, given));
    path = given;
  }

  void set_queue(std::string given) {
    if (queue) throw input_error("give -queue only once");
    queue = std::move(given);
  }
};

void read_dry_run_flag(flag_reader& flag, submit_request& request) {
  for (const std::string& modifier : split_list(flag.modifiers())) {
    const auto cluster = modifier.starts_with("cluster=") ? to_integer(modifier.substr(8)) : std::nullopt;
    if (modifier == "full") {
      request.whole_ads = true;
    } else if (cluster > 0) {
      request.dry_run_cluster = *cluster;
    } else {
      request.warnings.push_back(fmt::format("-dry-run:{} has no effect in Troupe", modifier));
    }
  }
  request.dry_run = flag.optional_value();
  if (!request.dry_run) throw input_error("-dry-run needs a file for the ads, or - for standard output");
}

void add_description_flags(flags& line, submit_request& request) {
  const auto queue = [&request](flag_reader& flag) {
    std::string words = flag.value();
    while (const auto next = flag.optional_value()) words += " " + *next;
    request.set_queue(std::move(words));
  };
  const auto batch = [&request](std::string_view attribute) {
    return [&request, attribute](flag_reader& flag) {
      std::string text = one_line(flag.value());
      if (!text.starts_with('"')) text = to_string(classad::expr(text), classad::syntax::old_style);
      request.batch_lines.push_back(fmt::format("MY.{} = {}", attribute, text));
    };
  };
  line.on("fi|le FILE", "the submit file", [&request](flag_reader& flag) { request.set_path(flag.value()); })
      .on("a|ppend COMMAND", "read COMMAND before each queue statement",
          [&request](flag_reader& flag) {
            const std::string text = flag.value();
            const auto rest = submit::queue_arguments(text);
            rest ? request.set_queue(std::string(*rest)) : request.appended.push_back(text);
          })
      .on("q|ueue ARGUMENT...", "the queue statement, for a file that has none", queue)
      .on("it|erate ARGUMENT...", "", queue)
      .on("table FILE", "a job for each row of FILE, whose first row names the variables",
          [&request](flag_reader& flag) { request.set_queue("from table " + flag.value()); })
      .on("b|atch-name NAME", "the name under which the queue lists the jobs", batch("JobBatchName"))
      .on("batch-i|d ID", "", batch("JobBatchId"))
      .on("max|jobs N", "queue nothing if there are more than N jobs",
          [&request](flag_reader& flag) { request.max_jobs = flag.integer(); })
      .on("allow-cr|lf-script", "accept a script whose #! line ends in CRLF", request.allow_crlf_script)
      .on("u|nused", "do not warn of unused macros, unless they resemble a command", request.toggle_unused);
}

void add_foreign_flags(flags& line, submit_request& request) {
  for (const char* spec : {"de|bug", "dis|able", "fa|ctory", "g|enerator"}) {
    std::string name = spec;
    std::erase(name, '|');
    line.on(spec, "", [&request, name](flag_reader&) {
      request.warnings.push_back(fmt::format("-{} has no effect in Troupe", name));
    });
  }
  // A submission is always one cluster.
  line.on("sin|gle-cluster", "", [](flag_reader&) {})
      .refuse("ad|dress ADDRESS", "the configuration names the server")
      .refuse("pa|ssword TEXT", "the server knows you by your account")
      .refuse("digest FILE", "Troupe makes no job factories")
      .refuse("force-m|pi-universe", "Troupe has no MPI universe")
      .refuse("cap|abilities", "docs/submit-files.md lists what a job may use");
}

submit_request read_submit_request(arguments words) {
  submit_request request;
  flags line(
      "troupe submit [FLAG...] [NAME=VALUE...] [FILE]",
      "Queues the jobs of an HTCondor submit file, all or none. Without a file, reads standard input.\n"
      "NAME=VALUE defines a macro or command, as if it stood at the top of the file.",
      "troupe submit sweep.sub -append 'request_memory = 2GB'");
  line.on("ter|se", "print only the range of ids", [&](flag_reader&) { request.style = submit_style::terse; })
      .on("v|erbose", "print each job's ad", [&](flag_reader&) { request.style = submit_style::verbose; })
      .on("dry|-run FILE", "write the ads to FILE, or with - to standard output, and queue nothing",
          [&](flag_reader& flag) { read_dry_run_flag(flag, request); })
      .on("du|mp FILE", "", [&](flag_reader& flag) {
        request.dry_run = flag.value();
        request.whole_ads = true;
      });
  add_description_flags(line, request);
  add_foreign_flags(line, request);
  line.on("i|nteractive", "queue one job, and open a shell in it; the file is optional", request.interactive)
      .on("s|pool", "send the inputs to the server, and keep the results there for transfer_data",
          request.spool)
      .on("r|emote SERVER", "the same as -name SERVER -spool", [&](flag_reader& flag) {
        request.server.name = flag.value();
        request.spool = true;
      });
  request.server.add_to(line);
  for (const std::string& word : line.parse(words)) {
    if (!take_assignment(word, request.preset)) request.set_path(word);
  }
  if (request.path == "-" && request.style == submit_style::usual) request.style = submit_style::verbose;
  return request;
}

submit::submit_file file_of(const submit_request& request, const config::settings& settings) {
  submit::submit_file file;
  if (request.interactive && !request.path) {
    file = interactive::default_description(settings);
  } else if (request.path || request.preset.empty() || !request.queue) {
    file = read_submit_file(request.path.value_or("-"));
  } else {
    file.name = "the command line";
  }
  if (request.spool) {
    // HTCondor's users wait for the state 4 in the queue, and then fetch.
    file.preset.emplace_back("leave_in_queue",
                             "JobStatus == 4 && StageOutFinish =?= undefined && "
                             "time() - CompletionDate < 10 * 24 * 60 * 60");
  }
  file.preset.insert(file.preset.end(), request.preset.begin(), request.preset.end());
  file.appended = request.appended;
  file.appended.insert(file.appended.end(), request.batch_lines.begin(), request.batch_lines.end());
  file.queue = request.queue;
  file.max_jobs = request.max_jobs;
  file.allow_crlf_script = request.allow_crlf_script;
  file.warn_of_unused = settings.boolean("WARN_ON_UNUSED_SUBMIT_FILE_MACROS") != request.toggle_unused;
  return file;
}

/// The first job's ad is whole. Unless `whole`, each later one holds only its differences and its ProcId.
void write_job_ads(std::FILE* stream, const submit::submission& cluster, std::int64_t id, bool whole,
                   bool titled) {
  const auto shared = std::make_shared<classad::ad>(cluster.cluster_ad);
  shared->set("ClusterId", id);
  const classad::name proc_id{"ProcId"};
  std::string text;
  for (std::size_t proc = 0; proc < cluster.jobs.size(); ++proc) {
    classad::ad job = cluster.jobs[proc];
    job.set(proc_id, proc);
    if (whole || proc == 0) job.set_parent(shared);
    text = titled ? fmt::format("** Proc {}.{}:\n", id, proc) : "";
    append_long(text, job);
    fmt::print(stream, "{}\n", text);
  }
}

void report_queued(const submit_request& request, const submit::submission& cluster, std::int64_t id) {
  const std::size_t count = cluster.jobs.size();
  if (request.style == submit_style::terse) {
    fmt::print("{0}.0 - {0}.{1}\n", id, count - 1);
    return;
  }
  fmt::print("{} job(s){}\n", request.dry_run ? "Dry-Run" : "Submitting", std::string(count, '.'));
  if (request.style == submit_style::verbose) write_job_ads(stdout, cluster, id, true, true);
  fmt::print("{} job(s) {} to cluster {}.\n", count, request.dry_run ? "dry-run" : "submitted", id);
}

submit::submission jobs_of(const submit_request& request, const submit::submit_file& file,
                           const std::function<submit::submission(const submit::submit_file&)>& expand) {
  return request.interactive ? interactive::interactive_job(file, expand) : expand(file);
}

/// Returns the warnings.
std::vector<std::string> submit_dry(const submit_request& request, const config::settings& settings) {
  const std::int64_t id = request.dry_run_cluster;
  const submit::submission cluster = jobs_of(
      request, file_of(request, settings),
      [&](const submit::submit_file& file) { return expand_here(file, settings, [id] { return id; }); });
  if (request.dry_run == "-") {
    write_job_ads(stdout, cluster, id, request.whole_ads, false);
    return cluster.warnings;
  }
  const std::string& path = *request.dry_run;
  const std::unique_ptr<std::FILE, decltype(&std::fclose)> stream(std::fopen(path.c_str(), "we"),
                                                                  std::fclose);
  if (!stream) throw_errno("cannot write " + path);
  write_job_ads(stream.get(), cluster, id, request.whole_ads, false);
  if (std::fflush(stream.get()) != 0) throw_errno("cannot write " + path);
  if (!cluster.jobs.empty()) report_queued(request, cluster, id);
  return cluster.warnings;
}

void finish_report(const submit_request& request, const std::vector<std::string>& warnings) {
  if (std::fflush(stdout) != 0) throw_errno("cannot write to standard output");
  std::ranges::for_each(request.warnings, warn);
  std::ranges::for_each(warnings, warn);
}

int submit_for_real(const submit_request& request, const config::settings& settings) {
  const submit::submit_file file = file_of(request, settings);
  client node = connect(settings, request.server);
  const submit::submission cluster = jobs_of(
      request, file, [&](const submit::submit_file& whole) { return prepare(whole, settings, node); });
  if (cluster.jobs.empty()) {
    finish_report(request, cluster.warnings);
    return 0;
  }
  std::unique_ptr<interactive::signal_watch> signals;
  const auto queue = [&](const submit::submission& ready) {
    if (request.interactive) signals = std::make_unique<interactive::signal_watch>();
    return post(ready, node);
  };
  const submit_receipt receipt = spooling::needs_spool(cluster, node, request.spool)
                                     ? spooling::post_spooled(cluster, node, queue)
                                     : queue(cluster);
  const auto report = [&] {
    report_queued(request, cluster, receipt.cluster);
    finish_report(request, receipt.warnings);
  };
  if (request.interactive) return interactive::attend(node, receipt.cluster, report, std::move(signals));
  report();
  return 0;
}

int run_submit(arguments words) {
  const submit_request request = read_submit_request(words);
  const config::settings settings = config::settings::load("SUBMIT");
  if (!request.dry_run) return submit_for_real(request, settings);
  finish_report(request, submit_dry(request, settings));
  return 0;
}

const registration submit_command({"submit", "condor_submit", "Queue the jobs of a submit file", run_submit});

}  // namespace

}  // namespace troupe::cli
