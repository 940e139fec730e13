#include <fmt/format.h>

#include <algorithm>

#include "actors/queue/workflow/workflow.hpp"
#include "runtime/dag/script_macros.hpp"

namespace troupe::actors::queue {

namespace {

using dag::script_kind;

std::string_view script_label(script_kind kind) {
  return kind == script_kind::pre ? "PRE" : kind == script_kind::post ? "POST" : "HOLD";
}

}  // namespace

bool workflow::runs_pre_script(dag::node_index node) const {
  return scripts_->has(script_runs::number_of(node, script_kind::pre));
}

/// A script acts on the world, so what has led to it must be on disk first.
void workflow::start_scripts() {
  if (rules().scripts.empty()) return;
  if (now() < scripts_from_) return world().wake_at(scripts_from_);
  const auto take = [this](script_kind kind) -> std::optional<dag::node_index> {
    if (kind != script_kind::hold) return due_->take_script(kind);
    if (hold_scripts_.empty()) return std::nullopt;
    return hold_scripts_.extract(hold_scripts_.begin()).value();
  };
  for (const script_kind kind : {script_kind::post, script_kind::pre, script_kind::hold}) {
    const auto most = static_cast<std::size_t>(limits_.scripts[static_cast<std::size_t>(kind)]);
    while (most == 0 || scripts_->count(kind) < most) {
      const auto node = take(kind);
      if (!node) break;
      const std::uint64_t number = script_runs::number_of(*node, kind);
      if (scripts_->has(number)) continue;
      scripts_->reserve(number);
      tell_desk(await_disk{number});
      has_changed_ = true;
    }
  }
}

void workflow::launch_script(std::uint64_t number) {
  const dag::node_index node = script_runs::node_of(number);
  const script_kind kind = script_runs::kind_of(number);
  if (!may_start(node)) return on_script_ended(scripts_->cancel(number));
  scripts_->launch(number, rules().script_of(node, kind), dag::script_words(*state_, node, kind, id()),
                   rules().folders[rules().nodes[node].folder], asked_.environment);
}

void workflow::on_script_event(script_event& news) {
  if (auto ended = scripts_->take(news)) on_script_ended(std::move(*ended));
}

void workflow::on_script_ended(script_runs::ending ended) {
  const dag::script& script = rules().script_of(ended.node, ended.kind);
  const std::string subject =
      fmt::format("The {} script of node {}", script_label(ended.kind), name_of(ended.node));
  say(!ended.cause.empty() ? fmt::format("{}: {}", subject, ended.cause)
      : ended.code         ? fmt::format("{} has ended with {}", subject, *ended.code)
                           : subject + " is stopped");
  if (ended.code && !script.debug_file.empty()) {
    const std::string& folder = rules().folders[rules().nodes[ended.node].folder];
    files_->write({script.debug_file.starts_with('/') ? script.debug_file : folder + '/' + script.debug_file,
                   fmt::format("*** Node={} Type={} Status={} Completion={} Cmd='{}'\n{}\n",
                               name_of(ended.node), script_label(ended.kind), *ended.code, unix_time(),
                               fmt::join(ended.words, " "), ended.output),
                   true});
  }
  if (ended.kind == script_kind::hold) return;

  if (ended.code && ended.code != script.defer_status) {
    propose(
        {.what = ended.kind == script_kind::pre ? dag::fact::kind::pre_ended : dag::fact::kind::post_ended,
         .node = ended.node,
         .code = *ended.code,
         .cause = std::move(ended.cause)});
  } else if (!state_->is_stopped(ended.node)) {
    std::chrono::seconds pause(ended.code ? std::max(script.defer_seconds, 1) : 0);
    if (!ended.code && !ended.cause.empty()) pause = orphan_pause;
    deferred_.emplace(now() + pause, ended.node);
  }
}

}  // namespace troupe::actors::queue
