#include "actors/gateway/submit_text.hpp"

#include <fmt/format.h>

#include <ctime>

#include "actors/gateway/json_object.hpp"
#include "actors/gateway/replies.hpp"
#include "actors/gateway/spool_errands.hpp"
#include "actors/gateway/spool_shelf.hpp"
#include "actors/gateway/submitting.hpp"
#include "actors/protocol/attributes.hpp"
#include "runtime/classad/limits.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/submit/job_paths.hpp"
#include "runtime/submit/support.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

/// What the tries to expand one submit file have gathered.
struct text_submission {
  submit::submit_file file;
  spool_shelf shelf;
  bool dry_run = false;
  std::optional<int> cluster = {};
};
using shared_text = std::shared_ptr<text_submission>;

struct needs_reserved_id {};

net::response text_error_reply(const std::string& file, const std::string& cause) {
  const std::string start = file + ", line ";
  const auto end = cause.find(':', start.size());
  const auto line =
      cause.starts_with(start) ? to_integer(cause.substr(start.size(), end - start.size())) : std::nullopt;
  if (!line) return net::error_response(400, cause);
  return {400, fmt::format("{{\"error\":{},\"line\":{}}}\n", net::json_string(cause), *line)};
}

/// `look` evaluates attributes of each job, which may be costly expressions that the expansion left alone.
void look_within_limit(const submit::submission& cluster, const std::function<void()>& look) {
  const classad::work_allowance allowance(classad::max_evaluation_steps +
                                          classad::max_steps_for_an_ad * std::ssize(cluster.jobs));
  look();
  if (allowance.is_used_up()) {
    throw input_error(fmt::format("the jobs' file names take more than the limit of {} steps for each job",
                                  classad::max_steps_for_an_ad));
  }
}

submit::submission expand_once(conversation& talk, text_submission& given) {
  const std::string& user = talk.by().user;
  const submit::submitter who{
      .owner = user,
      .folder = given.shelf.folder().empty() ? home_folder(user) : given.shelf.folder(),
      .now = std::time(nullptr),
      .reserve_cluster = [&given]() -> std::int64_t {
        if (!given.cluster && !given.dry_run) throw needs_reserved_id{};
        return given.cluster.value_or(1);
      }};
  given.file.shelf = &given.shelf;
  submit::submission cluster = submit::expand(given.file, who, talk.stage()->configured());
  if (cluster.jobs.empty())
    throw input_error(
        fmt::format("{} queues no job. {}", given.file.name, fmt::join(cluster.warnings, ". ")));
  const auto check = [&given](const classad::ad& job) {
    if (const auto lack = submit::unsupported(job))
      throw input_error(fmt::format("{}: {}", given.file.name, *lack));
  };
  look_within_limit(cluster, [&] {
    check(cluster.cluster_ad);
    std::ranges::for_each(cluster.jobs, check);
  });
  return cluster;
}

void reply_dry_run(conversation& talk, const submit::submission& cluster) {
  talk.reply({200, fmt::format("{{\"count\":{},\"warnings\":{}}}\n", cluster.jobs.size(),
                               json_texts(cluster.warnings))});
}

process::prepare_spool preparations_for(const submit::submission& cluster, const spool_shelf& shelf) {
  std::set<std::string> folders = submit::output_folders(cluster);
  std::set<std::string> programs;
  submit::for_each_job(cluster, [&](const classad::ad& job) {
    folders.insert(job.string(attr::iwd).value_or("/"));
    programs.insert(submit::file_of(job, attr::cmd));
  });
  process::prepare_spool wanted{shelf.folder()};
  for (const std::string& path : folders) {
    if (shelf.lacks(path) && process::is_spool_name(*shelf.name_of(path)))
      wanted.folders.push_back(*shelf.name_of(path));
  }
  for (const std::string& path : programs) {
    if (const auto name = shelf.name_of(path); name && process::is_spool_name(*name))
      wanted.programs.push_back(*name);
  }
  return wanted;
}

void queue_from_spool(conversation& talk, const spool_shelf& shelf, submit::submission expanded) {
  const auto cluster = std::make_shared<submit::submission>(std::move(expanded));
  process::prepare_spool wanted;
  look_within_limit(*cluster, [&] {
    submit::bind_to_spool(*cluster, std::string(process::last_component(shelf.folder())));
    wanted = preparations_for(*cluster, shelf);
  });
  const std::uint64_t cost = wanted.folders.size() * process::least_file_bytes;
  const auto prepare = [=](conversation& charged) {
    ask_helper(charged, charged.by().user, wanted,
               [cluster](conversation& resumed, auto& /*done*/) { hand_over(resumed, std::move(*cluster)); });
  };
  cost > 0 ? charge_quota(talk, cost, cost, prepare) : prepare(talk);
}

/// Starts again each time that the text turns out to need what only another can give.
void expand_text(conversation& talk, const shared_text& given) {
  talk.then(lane::bulk, [given](conversation& self) {
    try {
      submit::submission cluster = expand_once(self, *given);
      if (given->dry_run) return reply_dry_run(self, cluster);
      if (given->shelf.folder().empty()) return hand_over(self, std::move(cluster));
      queue_from_spool(self, given->shelf, std::move(cluster));
    } catch (const input_error& error) {
      self.reply(text_error_reply(given->file.name, error.what()));
    } catch (const needs_reserved_id&) {
      self.ask<cluster_reserved>(names::server, reserve_cluster{self.by()},
                                 [given](conversation& resumed, const cluster_reserved& reserved) {
                                   given->cluster = reserved.cluster;
                                   expand_text(resumed, given);
                                 });
    } catch (const spool_shelf::needs_content& wanted) {
      ask_helper(self, self.by().user,
                 process::read_piece{given->shelf.folder(), wanted.name, 0, wanted.size},
                 [given, name = wanted.name](conversation& resumed, process::piece_read& piece) {
                   given->shelf.add_content(name, std::move(piece.bytes));
                   expand_text(resumed, given);
                 });
    }
  });
}

}  // namespace

void submit_text(conversation& talk) {
  const json_object body = json_object::parse(std::exchange(talk.request().body, {}));
  body.allow_only({"text", "spool", "name", "dry_run"});
  if (!body.has("text")) throw input_error("the body needs \"text\", the submit file");
  const bool dry_run = body.flag("dry_run");
  const auto spool = body.text("spool");
  const std::string folder = spool ? require_spool(talk, talk.by().user, *spool) : "";
  if (spool && folder.empty()) return;

  submit::submit_file file;
  file.bytes = *body.text("text");
  file.name = one_line(body.text("name").value_or("submit file").substr(0, 256));
  const auto given =
      std::make_shared<text_submission>(text_submission{std::move(file), spool_shelf(folder), dry_run});
  if (!spool) return expand_text(talk, given);
  ask_helper(talk, talk.by().user, process::list_spool{.spool = folder, .with_folders = true},
             [given](conversation& resumed, const process::spool_listed& listed) {
               for (const process::spool_entry& each : listed.entries)
                 given->shelf.add_entry(each.name, each.size);
               expand_text(resumed, given);
             });
}

}  // namespace troupe::actors::gateway
