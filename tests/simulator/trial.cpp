// One seed: joins the pool to its users, faults and checks, and runs it.
#include "tests/simulator/capacity_check.hpp"
#include "tests/simulator/faults.hpp"
#include "tests/simulator/relay_check.hpp"
#include "tests/simulator/rest_checks.hpp"
#include "tests/simulator/users.hpp"
#include "tests/simulator/workflows.hpp"

namespace troupe::testing::simulator {
namespace {

constexpr duration troubled_time = 90s;
/// A machine can be set aside for half an hour.
constexpr duration time_to_finish = 50min;
constexpr duration time_to_tidy = 10min;
constexpr std::uint64_t most_steps = 1'000'000;

class trial {
public:
  trial(std::uint64_t seed, tracing trace) : scene_(seed, trace) {
    for (member& each : scene_.members) watch(each);
    ledger_.on_new = [this](const known_job& job) {
      users_.on_new(job);
      workflows_.on_new(job);
    };
    ledger_.on_ended = [this](const known_job& job) { workflows_.on_ended(job); };
  }
  trial(const trial&) = delete;

  /// The nodes outlive the checks, and their jobs die with them.
  ~trial() {
    for (member& each : scene_.members) each.node.host.on_run = nullptr;
  }

  outcome run() {
    try {
      users_.plan(troubled_time);
      faults_.plan(troubled_time);
      while (!is_broken() && !faults_.are_over()) pass(5s);
      scene_.tell("", "The faults are over");
      await("work finishes", time_to_finish, [this] { return unfinished_work(); });
      await("nothing is left", time_to_tidy,
            [this] { return faults_.are_over() ? find_leftover(scene_) : "a fault"; });
      await("no needless relay", time_to_tidy, [this] {
        const std::string pair = relays_.open_detour();
        return pair.empty() ? pair : "a broker still relays between " + pair;
      });
      if (!is_broken()) check_users_files(scene_, ledger_);
    } catch (const std::exception& fault) {
      scene_.violate("no failure", "{}", fault.what());
    }
    scene_.result.counts.seconds = static_cast<std::uint64_t>(scene_.net.world.seconds_passed());
    return scene_.result;
  }

private:
  void watch(member& each) {
    pool& node = each.node;
    node.filters.emplace_back([this, &each](const actors::address& to, const actors::envelope& mail) {
      on_message(each, to, mail);
      return true;
    });
    node.on_log = [this, &each](std::string_view line) {
      scene_.tell(each.name(), "log: {}", line);
      if (line.find("takes its role with it") != std::string_view::npos)
        scene_.violate("no failure", "{}", line);
    };
    node.store.on_written = [this, &each](const store::batch& commit) { ledger_.on_written(each, commit); };
    node.host.on_file_request = [this, &each](const process::file_request& request) {
      ledger_.on_file_request(each, request);
    };
    node.host.choose_script = [this](job_id job) { return users_.script_for(job); };
    node.host.on_run = [this, &each](const run_news& news) {
      ledger_.on_run(each, news);
      if (news.what == run_news::kind::started && news.epoch > 0 && !is_broken())
        capacity_.on_started(ledger_.jobs.at(news.job));
    };
  }

  void on_message(member& sender, const actors::address& to, const actors::envelope& mail) {
    std::uint64_t& digest = scene_.result.digest;
    digest = digest * 1'000'003 + std::hash<std::string>{}(mail.from.name + to.name) +
             static_cast<std::uint64_t>(scene_.now().time_since_epoch().count());
    if (scene_.trace == tracing::messages && mail.from != to) {
      scene_.tell(sender.name(), "  {} -> {}{}: {}", mail.from.name, to.name,
                  to.node == sender.name() ? "" : " on " + to.node, mail.content.type_name());
    }
    if (mail.ticket != 0 && to.name == actors::names::gateway) users_.on_answer(sender, mail);
    capacity_.on_message(mail);
    relays_.on_message(sender, mail);
    faults_.on_message(sender, to, mail);
  }

  bool is_broken() const { return !scene_.result.violation.empty(); }

  void pass(duration time) {
    scene_.net.world.run_until(
        [this] {
          faults_.after_step();
          if (++scene_.result.counts.steps > most_steps)
            scene_.violate("work finishes", "it takes a million steps");
          return is_broken();
        },
        time);
  }

  /// `obstacle` says what is still in the way, if anything is.
  void await(std::string_view promise, duration limit, const std::function<std::string()>& obstacle) {
    const time_point deadline = scene_.now() + limit;
    for (duration pause = 3s; !is_broken(); pause = std::min<duration>(pause + 1s, 30s)) {
      const std::string in_the_way = obstacle();
      if (in_the_way.empty()) return;
      if (scene_.now() >= deadline) return scene_.violate(promise, "{}", in_the_way);
      pass(pause);
    }
  }

  std::string unfinished_work() {
    users_.clear_the_way();
    if (users_.await_answers()) return "a submission has no answer";
    for (const auto& [id, job] : ledger_.jobs) {
      if (!job.has_ended) return fmt::format("job {} is still at {}", to_string(id), job.server->name());
    }
    return {};
  }

  scene scene_;
  job_ledger ledger_{scene_};
  capacity_check capacity_{scene_, ledger_};
  workflow_check workflows_{scene_, ledger_};
  relay_check relays_{scene_};
  users users_{scene_, ledger_};
  faults faults_{scene_};
};

}  // namespace

outcome run_seed(std::uint64_t seed, tracing trace) {
  return trial(seed, trace).run();
}

}  // namespace troupe::testing::simulator
