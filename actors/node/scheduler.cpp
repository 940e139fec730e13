#include "actors/node/scheduler.hpp"

#include <algorithm>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/policy/unprofiled.hpp>
#include <caf/scheduler/coordinator.hpp>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

namespace troupe::actors::node {

namespace {

/// The actors that have mail. One that another actor has woken runs next on that one's thread, so a job's
/// chain of messages stays in the cache. In one queue for all, each link of the chain would wait behind
/// thousands of other jobs, and start cold.
class run_queues {
public:
  struct lane {
    const run_queues* owner = nullptr;
    std::deque<caf::resumable*> woken;
    unsigned turns = 0;
    bool served_one_first = false;
  };

  void wake(caf::resumable* job) { push(is_own_thread() ? own_lane->woken : common_, job); }
  void defer(caf::resumable* job) { push(common_, job); }

  caf::resumable* take(lane& own) {
    std::unique_lock lock(mutex_);
    if (!own.owner) {
      own.owner = this;
      lanes_.push_back(own_lane = &own);
    }
    has_work_.wait(lock, [this] { return waiting_ > 0; });
    caf::resumable* next = pop(choose(own));
    --waiting_;
    return next;
  }

  /// Once the threads have ended.
  template <class Visit>
  void drain(Visit visit) {
    for (lane* each : lanes_) {
      while (!each->woken.empty()) visit(pop(each->woken));
    }
    while (!common_.empty()) visit(pop(common_));
    while (!first_.empty()) visit(pop(first_));
  }

private:
  using job_list = std::deque<caf::resumable*>;

  /// So that actors which keep waking each other starve nobody.
  static constexpr unsigned turns_for_one_common = 16;
  static inline thread_local lane* own_lane = nullptr;

  bool is_own_thread() const { return own_lane && own_lane->owner == this; }

  static caf::resumable* pop(job_list& jobs) {
    caf::resumable* first = jobs.front();
    jobs.pop_front();
    return first;
  }

  void push(job_list& usual, caf::resumable* job) {
    job_list& jobs = dynamic_cast<served_first*>(job) ? first_ : usual;
    std::unique_lock lock(mutex_);
    jobs.push_back(job);
    ++waiting_;
    // The scheduler does not wait for an outside thread, whose job may end the node once the lock is free.
    if (is_own_thread()) lock.unlock();
    has_work_.notify_one();
  }

  job_list& choose(lane& own) {
    // Every other turn at most, so that a flood of requests cannot stop the jobs.
    own.served_one_first = !first_.empty() && (!own.served_one_first || first_.size() == waiting_);
    if (own.served_one_first) return first_;
    if (++own.turns % turns_for_one_common == 0) {
      // Another thread may be held up by one long message, such as a negotiation cycle.
      lane& other = *lanes_[own.turns / turns_for_one_common % lanes_.size()];
      if (&other != &own && !other.woken.empty()) return other.woken;
      if (!common_.empty()) return common_;
    }
    if (!own.woken.empty()) return own.woken;
    if (!common_.empty()) return common_;
    return (*std::ranges::find_if(lanes_, [](const lane* each) { return !each->woken.empty(); }))->woken;
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  /// Woken from outside, or after they have used up their turn.
  job_list common_;
  job_list first_;
  std::vector<lane*> lanes_;
  std::size_t waiting_ = 0;
};

/// CAF's own policies either poll, which costs an idle node 1-2% of a core, or have one queue.
struct warm_policy : caf::policy::unprofiled {
  struct coordinator_data : run_queues {
    explicit coordinator_data(caf::scheduler::abstract_coordinator* /*owner*/) {}
  };
  struct worker_data : run_queues::lane {
    explicit worker_data(caf::scheduler::abstract_coordinator* /*owner*/) {}
  };

  void central_enqueue(auto* coordinator, caf::resumable* job) { coordinator->data().wake(job); }
  void internal_enqueue(auto* worker, caf::resumable* job) { worker->parent()->data().wake(job); }
  void external_enqueue(auto* worker, caf::resumable* job) { worker->parent()->data().defer(job); }
  void resume_job_later(auto* worker, caf::resumable* job) { worker->parent()->data().defer(job); }
  caf::resumable* dequeue(auto* worker) { return worker->parent()->data().take(worker->data()); }
  void foreach_resumable(auto* /*worker*/, auto /*visit*/) {}
  void foreach_central_resumable(auto* coordinator, auto visit) { coordinator->data().drain(visit); }
};

}  // namespace

void use_scheduler(caf::actor_system_config& system, int threads) {
  system.load<caf::scheduler::coordinator<warm_policy>>();
  system.set("scheduler.max-threads", threads);
  system.set("scheduler.max-throughput", 100);
}

}  // namespace troupe::actors::node
