#include "actors/gateway/forwarding/pool_change.hpp"

#include <algorithm>
#include <map>

#include "actors/gateway/forwarding/pool_search.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::actors::gateway {
namespace {

/// One command on its way through the pool.
///
/// This server first does what it surely can. The other ids are turned into single jobs, and each of those is
/// put to the server that has it until one matches it. So a job changes once, however it moves meanwhile.
class pool_change : public std::enable_shared_from_this<pool_change> {
public:
  using ending = std::function<void(conversation&, const jobs_changed&, const std::vector<missing_server>&)>;

  pool_change(job_order order, ending next)
      : order_(std::move(order)),
        next_(std::move(next)),
        here_(order_.select.size()),
        job_by_job_(order_.select.size()) {}

  void begin(conversation& talk) {
    find_jobs search{.by = talk.by(), .limit = 1};
    for (const job_selector& each : order_.select) {
      if (each.id && !each.id->proc) search.ids.push_back(*each.id);
    }
    if (search.ids.empty()) return act_here(talk, {});
    talk.ask<jobs_found>(
        names::server, std::move(search),
        [self = shared_from_this()](conversation& resumed, const jobs_found& found) {
          self->act_here(resumed, {found.shared_clusters.begin(), found.shared_clusters.end()});
        });
  }

private:
  static constexpr std::size_t jobs_at_a_time = 10'000;
  static constexpr std::chrono::milliseconds pause_for_a_move{100};
  static constexpr int most_pauses = 300;

  struct task {
    std::size_t selector = 0;
    job_id job;
    /// Where it is put, or last was.
    pool_server at;
    bool was_moving = false;
    /// How often in a row that server has not matched it, though it was not moving.
    int misses = 0;
  };

  net::request request_for(const std::vector<job_selector>& select) const {
    std::vector<classad::expr> selectors;
    for (const auto& [id, owner, constraint] : select) {
      classad::ad selector;
      if (id) selector.set("id", id_text(*id));
      if (owner) selector.set("owner", *owner);
      if (constraint) selector.set("constraint", to_string(*constraint));
      selectors.emplace_back(classad::value(std::move(selector)));
    }
    classad::ad body = order_.details;
    body.set("select", classad::value(std::move(selectors)));
    return {"POST", order_.path, {}, {}, to_json(body)};
  }

  void act_here(conversation& talk, const std::set<int>& shared) {
    const pool_server own = own_server(talk);
    std::vector<std::size_t> places;
    std::vector<job_selector> select;
    for (std::size_t i = 0; i < order_.select.size(); ++i) {
      const std::optional<id_pattern>& id = order_.select[i].id;
      const bool is_unsafe =
          id && !id->proc &&
          (shared.contains(id->cluster) || order_.repeated == job_order::repetition::is_harmful);
      if (is_unsafe || (id && order_.destination == own.node)) {
        open_.emplace(id->cluster, i);
      } else {
        places.push_back(i);
        select.push_back(order_.select[i]);
      }
    }
    if (select.empty()) return search(talk);
    ask_servers(
        talk, {{own, request_for(select)}},
        [self = shared_from_this(), places](conversation& resumed, std::vector<net::response>& answers) {
          if (answers.front().status != 200) return resumed.reply(std::move(answers.front()));
          self->review_own(resumed, places, read_changes(answers.front().body));
        });
  }

  void review_own(conversation& talk, const std::vector<std::size_t>& places, const jobs_changed& done) {
    const std::set<int> shared(done.shared_clusters.begin(), done.shared_clusters.end());
    bool must_search = !open_.empty();
    for (std::size_t i = 0; i < places.size(); ++i) {
      const change_count& count = here_[places[i]] = done.results.at(i);
      const std::optional<id_pattern>& id = order_.select[places[i]].id;
      if (!id) continue;
      const bool began_to_move =
          count.moving > 0 || (!id->proc && shared.contains(id->cluster) && order_.destination.empty());
      if (began_to_move || count.matched == 0) open_.emplace(id->cluster, places[i]);
      must_search = must_search || began_to_move;
    }
    if (must_search) return search(talk);
    check_all_here(talk, open_ids(), {own_server(talk), {}, {}, shared},
                   [self = shared_from_this()](conversation& resumed, bool is_all) {
                     if (is_all) return self->finish(resumed, {});
                     self->search(resumed);
                   });
  }

  std::vector<id_pattern> open_ids() const {
    std::vector<id_pattern> ids;
    for (const auto& [cluster, selector] : open_) ids.push_back(*order_.select[selector].id);
    return ids;
  }

  void search(conversation& talk) {
    for (const auto& [cluster, selector] : open_) here_[selector].moving = 0;
    start_canvass(talk, [self = shared_from_this()](conversation& resumed, const shared_canvass& asked) {
      self->asked_ = asked;
      self->take_next_jobs(resumed);
    });
  }

  void take_next_jobs(conversation& talk) {
    std::multimap<std::pair<int, std::optional<int>>, std::size_t> by_id;
    for (const auto& [cluster, selector] : open_)
      by_id.emplace(std::pair(cluster, order_.select[selector].id->proc), selector);
    gather_queue(talk, asked_, {open_ids(), jobs_at_a_time}, after_,
                 [self = shared_from_this(), by_id](conversation& resumed, const queue_merger& found) {
                   self->after_ = found.next;
                   std::vector<task> tasks;
                   for (const auto& [id, job] : found.jobs) {
                     for (const auto proc : {std::optional<int>(), std::optional(id.proc)}) {
                       for (auto [each, end] = by_id.equal_range({id.cluster, proc}); each != end; ++each)
                         tasks.push_back({each->second, id, job.at});
                     }
                   }
                   self->put(resumed, tasks);
                 });
  }

  void put(conversation& talk, const std::vector<task>& tasks) {
    std::map<std::string, std::vector<task>> by_node;
    for (const task& each : tasks) {
      if (each.at.node != order_.destination) {
        by_node[each.at.node].push_back(each);
      } else {
        add(job_by_job_[each.selector], {.matched = 1, .changed = 1});
      }
    }
    std::vector<server_call> calls;
    std::vector<std::vector<task>> batches;
    for (auto& [node, batch] : by_node) {
      std::vector<job_selector> select;
      for (const task& each : batch)
        select.emplace_back(order_.select[each.selector]).id = {each.job.cluster, each.job.proc};
      calls.push_back({batch.front().at, request_for(select)});
      batches.push_back(std::move(batch));
    }
    ask_servers(talk, std::move(calls),
                [self = shared_from_this(), batches = std::move(batches)](
                    conversation& resumed, std::vector<net::response>& answers) {
                  std::vector<task> unmatched;
                  for (std::size_t i = 0; i < answers.size(); ++i) {
                    if (answers[i].status == 400 || answers[i].status == 409)
                      return resumed.reply(std::move(answers[i]));
                    self->count(batches[i], answers[i], unmatched);
                  }
                  self->chase(resumed, std::move(unmatched));
                });
  }

  void count(const std::vector<task>& batch, const net::response& answer, std::vector<task>& unmatched) {
    if (answer.status == 403) {
      for (const task& each : batch) add(job_by_job_[each.selector], {.matched = 1, .denied = 1});
      return;
    }
    if (answer.status != 200) {
      has_failed_ = true;
      asked_->give_up_on(batch.front().at, answer);
      asked_->missing.back().may_have_acted = answer.status != 502;
      return;
    }
    const jobs_changed done = read_changes(answer.body);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const change_count& result = done.results.at(i);
      if (result.matched > 0) {
        add(job_by_job_[batch[i].selector], result);
      } else if (std::ranges::binary_search(done.shared_clusters, batch[i].job.cluster)) {
        task& again = unmatched.emplace_back(batch[i]);
        again.was_moving = result.moving > 0;
        again.misses = again.was_moving ? 0 : again.misses + 1;
      }
    }
  }

  /// Those jobs have moved, are moving, have ended, or do not meet their selector.
  void chase(conversation& talk, std::vector<task> unmatched) {
    if (unmatched.empty() && after_) return take_next_jobs(talk);
    if (unmatched.empty()) {
      const auto end = [self = shared_from_this()](conversation& resumed) {
        self->finish(resumed, self->asked_->missing);
      };
      return has_failed_ ? end(talk) : excuse_missing(talk, asked_, open_ids(), end);
    }
    const bool must_wait = std::ranges::any_of(unmatched, &task::was_moving);
    ++pauses_;
    talk.after(must_wait ? pause_for_a_move : duration(),
               [self = shared_from_this(), unmatched = std::move(unmatched)](conversation& resumed) {
                 self->put_again(resumed, unmatched);
               });
  }

  void put_again(conversation& talk, const std::vector<task>& unmatched) {
    pool_query query{{}, unmatched.size()};
    for (const task& each : unmatched) query.ids.push_back({each.job.cluster, each.job.proc});
    gather_queue(
        talk, asked_, query, {},
        [self = shared_from_this(), unmatched](conversation& resumed, const queue_merger& found) {
          std::vector<task> tasks;
          for (const task& each : unmatched) {
            const auto now = found.jobs.find(each.job);
            if (now == found.jobs.end() || self->fails_its_selector(each, now->second)) continue;
            if (self->is_stuck(now->second)) {
              ++self->job_by_job_[each.selector].moving;
            } else {
              const bool has_stayed = now->second.at.node == each.at.node;
              tasks.push_back({each.selector, each.job, now->second.at, false, has_stayed ? each.misses : 0});
            }
          }
          self->put(resumed, tasks);
        });
  }

  /// One miss proves nothing: the job may have been away and come back.
  bool fails_its_selector(const task& tried, const located_job& job) const {
    const job_selector& selector = order_.select[tried.selector];
    return (selector.owner || selector.constraint) && job.at.node == tried.at.node && tried.misses > 1;
  }

  bool is_stuck(const located_job& job) const {
    const auto target = destination_of(job.ad);
    return pauses_ > most_pauses ||
           (target && std::ranges::count(asked_->missing, *target, &missing_server::name) > 0);
  }

  static void add(change_count& sum, const change_count& more) {
    sum = {sum.matched + more.matched, sum.changed + more.changed, sum.denied + more.denied,
           sum.moving + more.moving};
  }

  /// A cluster that began to move under the command was met twice: here, and then job by job.
  void finish(conversation& talk, const std::vector<missing_server>& missing) const {
    jobs_changed done;
    for (std::size_t i = 0; i < here_.size(); ++i) {
      const change_count& first = here_[i];
      const change_count& second = job_by_job_[i];
      const std::int64_t changed = order_.repeated == job_order::repetition::is_harmless
                                       ? std::max(first.changed, second.changed)
                                       : first.changed + second.changed;
      const std::int64_t denied = std::max(first.denied, second.denied);
      done.results.push_back({std::max({first.matched, second.matched, changed + denied}), changed, denied,
                              first.moving + second.moving});
    }
    next_(talk, done, missing);
  }

  job_order order_;
  ending next_;
  /// These have a count for each selector.
  std::vector<change_count> here_;
  std::vector<change_count> job_by_job_;
  /// The selectors whose jobs may be elsewhere, by cluster.
  std::multimap<int, std::size_t> open_;

  shared_canvass asked_;
  std::optional<std::uint64_t> after_;
  int pauses_ = 0;
  /// A server that had some of the jobs has not said what it did.
  bool has_failed_ = false;
};

}  // namespace

job_order order_for(const change_jobs& change) {
  job_order order{"/v1/jobs/actions", {{"action", action_word(change.action)}}, change.select};
  if (!change.reason.empty()) order.details.set("reason", change.reason);
  if (change.subcode != 0) order.details.set("subcode", change.subcode);
  if (change.action == job_action::edit) {
    order.details.set("attributes", classad::value(change.attributes));
    order.repeated = job_order::repetition::is_harmless;
  } else if (change.action == job_action::adjust_priority) {
    order.details.set("by", change.amount);
    order.repeated = job_order::repetition::is_harmful;
  }
  return order;
}

bool names_ids(const std::vector<job_selector>& select) {
  return std::ranges::any_of(select, [](const job_selector& each) { return each.id.has_value(); });
}

void change_anywhere(
    conversation& talk, job_order order,
    std::function<void(conversation&, const jobs_changed&, const std::vector<missing_server>& missing)>
        next) {
  std::make_shared<pool_change>(std::move(order), std::move(next))->begin(talk);
}

}  // namespace troupe::actors::gateway
