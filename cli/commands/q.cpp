#include <fmt/format.h>

#include <ctime>

#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/command.hpp"
#include "cli/explanation.hpp"
#include "cli/output/batches.hpp"
#include "cli/output/job_views.hpp"
#include "cli/output/output_choice.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

struct queue_request {
  destination where;
  job_selection jobs;
  output_choice output;
  std::optional<std::int64_t> limit;
  std::optional<bool> by_batch;
  std::optional<job_status> only_status;
  run_time time_shown = run_time::current_run;
  bool all_users = false;
  bool only_totals = false;
  bool analyzes = false;

  bool selects_whole_clusters() const {
    return jobs.clauses.empty() && !limit && std::ranges::none_of(jobs.ids, names_one_job);
  }
};

void restrict_to_status(queue_request& request, job_status status) {
  if (request.only_status.value_or(status) != status) {
    throw input_error("-run, -idle and -hold exclude each other");
  }
  request.only_status = status;
  request.jobs.clauses.push_back(
      classad::parse_expr(fmt::format("JobStatus == {}", static_cast<int>(status))));
}

/// `-hold:CODE` and `-hold:CODE/SUBCODE` narrow it further.
void restrict_to_held(queue_request& request, std::string_view codes) {
  restrict_to_status(request, job_status::held);
  const auto parts = split_list(codes, "/");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto number = to_integer(parts[i]);
    if (!number || i > 1) throw input_error(fmt::format("-hold:{} is not CODE or CODE/SUBCODE", codes));
    request.jobs.clauses.push_back(classad::parse_expr(
        fmt::format("{} == {}", i == 0 ? "HoldReasonCode" : "HoldReasonSubCode", *number)));
  }
}

void restrict_to_submitter(queue_request& request, std::string_view submitter) {
  const auto name = submitter.substr(0, submitter.find('@'));
  request.jobs.clauses.push_back(either(equals_text("Owner", name), equals_text("AccountingGroup", name)));
  request.all_users = true;
}

void add_unsupported_queue_flags(flags& line) {
  for (const char* spec : {"rev|erse-analyze", "unmat|chable", "ma|chine", "mc|onstraint", "slotc|onstraint",
                           "sl|otads", "userp|rios", "nouserp|rios"}) {
    line.refuse(spec, "Troupe analyzes jobs against the live pool only; use -better-analyze");
  }
  line.refuse("da|g", "Troupe runs no DAGs yet");
  for (const char* spec :
       {"io", "gr|id", "fact|ory", "jobse|t", "au|tocluster", "gro|up-by", "hold-c|odes"}) {
    line.refuse(spec, "Troupe has no such view; use -af");
  }
  for (const char* spec : {"joba|ds", "u|serlog", "ad|dress", "sched|d-constraint", "dry|-run"}) {
    line.refuse(spec, "Troupe asks only this node's queue");
  }
  line.ignore("e|xpert").ignore("verb|ose").ignore("prof|ile").ignore("dir|ect SOURCE");
}

queue_request read_queue_request(arguments words) {
  queue_request request;
  flags line("troupe q [CLUSTER | CLUSTER.PROC | USER]... [FLAG]...",
             "Shows the jobs in the queue: your own, a line for each batch, unless you ask for others.",
             "troupe q -nobatch -constraint 'RequestCpus > 1'");
  const auto batch = [&](bool wanted) { return [&, wanted](flag_reader&) { request.by_batch = wanted; }; };
  const auto only = [&](job_status kept) {
    return [&, kept](flag_reader&) { restrict_to_status(request, kept); };
  };
  const auto time = [&](run_time shown) { return [&, shown](flag_reader&) { request.time_shown = shown; }; };
  const auto held = [&](flag_reader& reader) { restrict_to_held(request, reader.modifiers()); };
  const auto usual = [](flag_reader&) {};
  line.on("al|lusers", "every user's jobs; also -all", request.all_users);
  line.on("al|l-users", "", request.all_users);
  line.on("s|ubmitter USER", "this submitter's jobs",
          [&](flag_reader& reader) { restrict_to_submitter(request, reader.value()); });
  request.jobs.add_to(line);
  line.on("ho|ld", "held jobs, with the reasons", held).on("hel|d", "", held);
  line.on("r|un", "running jobs, with their slots", only(job_status::running));
  line.on("id|le", "idle jobs, with their requests", only(job_status::idle));
  line.on("lim|it N", "at most N jobs", [&](flag_reader& reader) { request.limit = reader.integer(); });
  line.on("ba|tch", "a line for each batch", batch(true)).on("pro|gress", "", batch(true));
  line.on("nob|atch", "a line for each job", batch(false));
  const auto analyze = [&](flag_reader& reader) {
    if (!reader.modifiers().empty())
      warn(fmt::format(":{} changes nothing in an analysis", reader.modifiers()));
    request.analyzes = true;
  };
  line.on("an|alyze", "why the jobs wait; also -better-analyze", analyze).on("an|alyse", "", analyze);
  line.on("be|tter-analyze", "", analyze).on("be|tter-analyse", "", analyze);
  line.on("tot|als", "only the totals", request.only_totals);
  line.on("cp|utime", "show CPU time", time(run_time::cpu));
  line.on("cum|ulative-time", "show the time of all runs", time(run_time::all_runs));
  line.on("cur|rentrun", "", time(run_time::current_run));
  line.on("g|lobal", "every queue server, which is this one", usual).on("st|ream-results", "", usual);
  request.where.add_to(line);
  request.output.add_to(line);
  line.with_common_flags();
  add_unsupported_queue_flags(line);
  for (const auto& word : line.parse(words)) request.jobs.add(word);
  if (request.limit.value_or(0) < 0) request.limit.reset();
  return request;
}

std::unique_ptr<listing> queue_table(const queue_request& request, bool batches_by_default,
                                     std::int64_t now) {
  if (request.by_batch.value_or(batches_by_default && !request.only_status &&
                                !request.output.extends_table())) {
    if (request.output.extends_table()) throw input_error("-aaf cannot go with -batch");
    return batch_listing(request.selects_whole_clusters());
  }
  if (request.only_status == job_status::held) return request.output.table_of(held_view());
  if (request.only_status == job_status::idle) return request.output.table_of(idle_view());
  const auto view_of = request.only_status == job_status::running ? running_view : queue_view;
  return request.output.table_of(view_of(request.time_shown, now));
}

/// Returns the counts of the jobs shown, which are right if the query reads JobStatus.
job_counts print_queue(client& gateway, const job_query& query, listing& shown, std::string title) {
  job_counts counts;
  listing_printer printer(shown, std::move(title));
  // Scripts subtract dates from ServerTime. The node is on this host, so its clock is ours.
  const classad::name server_time{"ServerTime"};
  const bool reads_time = std::ranges::any_of(
      query.projection, [&](const std::string& name) { return iequals(name, server_time.text()); });
  const std::int64_t now = std::time(nullptr);
  gateway.queue(query, [&](classad::ad job) {
    if (reads_time) job.set(server_time, now);
    count_job(counts, job);
    printer.add(job);
    return true;
  });
  printer.finish();
  return counts;
}

int run_q(arguments words) {
  const queue_request request = read_queue_request(words);
  const auto settings = config::settings::load();
  const std::int64_t now = std::time(nullptr);
  const bool for_programs = request.output.is_custom() && !request.only_totals;
  const auto shown = request.only_totals ? field_listing({}, {}, false)
                     : for_programs
                         ? request.output.custom_listing()
                         : queue_table(request, settings.boolean("CONDOR_Q_DASH_BATCH_IS_DEFAULT"), now);
  client gateway = connect(settings, request.where);

  job_query query = request.jobs.query();
  query.limit = request.limit;
  query.projection = shown->attributes();
  const bool only_mine = !request.all_users && !request.jobs.names_jobs() &&
                         settings.boolean("CONDOR_Q_ONLY_MY_JOBS") && gateway.node().user != "root";
  if (only_mine) query.owners = {gateway.node().user};
  if (request.analyzes) {
    if (request.output.is_custom() || request.only_totals)
      throw input_error("-analyze has a format of its own");
    explain_queue(gateway, query);
    return 0;
  }
  if (for_programs) {
    print_queue(gateway, query, *shown, "");
    return 0;
  }

  const node_info& node = gateway.node();
  if (!query.projection.empty()) add_references(query.projection, classad::reference_to("JobStatus"));
  const job_counts counts = print_queue(
      gateway, query, *shown,
      fmt::format("\n\n-- Schedd: {} : {} @ {}\n", node.name, node.address, format_timestamp(now)));
  const bool has_totals =
      request.only_totals || request.only_status.value_or(job_status::held) == job_status::held;
  if (!has_totals) return 0;
  const queue_totals totals = gateway.totals();
  write_output(fmt::format("{}{}{}{}\n", request.only_totals ? "" : "\n", totals_line("query", counts),
                           only_mine ? totals_line(node.user, totals.mine) : "",
                           totals_line("all users", totals.all)));
  return 0;
}

const registration q_command({"q", "condor_q", "Show the queue", run_q});

}  // namespace

}  // namespace troupe::cli
