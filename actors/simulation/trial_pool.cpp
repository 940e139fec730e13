#include "actors/simulation/trial_pool.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "actors/simulation/fleet.hpp"
#include "net/client.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::simulation {

namespace {

/// With one file system for all, jobs run in place and transfer nothing.
constexpr const char* pool_knobs =
    "NETWORK_INTERFACE = 127.0.0.1\nUID_DOMAIN = simulated\nFILESYSTEM_DOMAIN = simulated\n";

std::shared_ptr<tally> map_shared_tally() {
  void* memory = ::mmap(nullptr, sizeof(tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_errno("cannot map memory");
  return {new (memory) tally, [](tally* mapped) { ::munmap(mapped, sizeof(tally)); }};
}

}  // namespace

const char* to_string(part which) {
  return std::array{"manager", "server", "fleet"}.at(static_cast<std::size_t>(which));
}

trial_pool::trial_pool(workshop& place, std::int64_t nodes, std::int64_t slots, const std::string& knobs)
    : program_(place.program()), folder_(place.new_folder()), counts_(map_shared_tally()) {
  configure(part::manager, "use ROLE : CentralManager\nCOLLECTOR_HOST = 127.0.0.1:0\n" + knobs);
  start(part::manager);
  configure(part::server, fmt::format("JOIN_CODE = {}\n{}", invite("SCHEDD", 1), knobs));
  start(part::server);

  const fleet_plan plan{folder(part::fleet), invite("STARTD", nodes), nodes, slots, pool_knobs + knobs};
  process_of(part::fleet).emplace(folder_ / "fleet.console", [&] {
    ::prctl(PR_SET_NAME, "troupe-fleet");
    run_fleet(plan, *counts_);
  });
  fmt::print(stderr, "Starting {} nodes with {} slots in {}. Processes: manager {}, server {}, fleet {}\n",
             nodes, slots, folder_.native(), process_of(part::manager)->pid(),
             process_of(part::server)->pid(), process_of(part::fleet)->pid());
  await("the nodes to join", [&] { return machines("PartitionableSlot") == nodes; });
}

void trial_pool::configure(part which, const std::string& knobs) const {
  replace_file(folder(which).native() + ".conf",
               fmt::format("LOCAL_DIR = {}\n{}{}\n", folder(which).native(), pool_knobs, knobs));
}

std::function<void()> trial_pool::execution(part which, std::vector<std::string> words) const {
  struct call {
    std::vector<std::string> words;
    std::string variable;
    std::vector<char*> arguments;
  };
  words.insert(words.begin(), program_);
  const auto ready =
      std::make_shared<call>(call{std::move(words), "TROUPE_CONFIG=" + folder(which).native() + ".conf"});
  for (std::string& word : ready->words) ready->arguments.push_back(word.data());
  ready->arguments.push_back(nullptr);
  return [ready, this] {
    const std::array<char*, 2> environment{ready->variable.data(), nullptr};
    if (::chdir(folder_.c_str()) == 0)
      ::execve(program_.c_str(), ready->arguments.data(), environment.data());
    std::perror(program_.c_str());
  };
}

void trial_pool::start(part which) {
  process_of(which).emplace(folder(which).native() + ".console", execution(which, {"node"}));
  await(fmt::format("the {} to start", to_string(which)), [&] {
    try {
      const net::request question{.path = which == part::server ? "/v1/totals" : "/v1/node"};
      return net::http_client(folder(which) / "gateway.sock").send(question).status == 200;
    } catch (const net::nobody_listens&) {
      return false;
    } catch (const net::connection_broke&) {
      return false;  // It is ending, and the next pause reports why.
    }
  });
}

void trial_pool::demote(part which) const {
  constexpr int lowest = 19;
  for (const auto& thread :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process_of(which)->pid())))
    ::setpriority(PRIO_PROCESS, static_cast<id_t>(std::stoi(thread.path().filename())), lowest);
}

std::string trial_pool::run_on(part which, const std::vector<std::string>& words) const {
  const std::filesystem::path console = folder_ / fmt::format("command{}", ::gettid());
  subprocess command(console, execution(which, words));
  if (!command.succeeds())
    throw std::runtime_error(
        fmt::format("'troupe {}' failed: {}", fmt::join(words, " "), command.last_words()));
  std::string printed = read_file(console, SIZE_MAX / 2);
  // Truncating it for the next command would make ext4 write it out.
  std::filesystem::remove(console);
  return printed;
}

std::string trial_pool::invite(const char* roles, std::int64_t uses) const {
  return std::string(
      trim(run_on(part::manager, {"invite", "--roles", roles, "--uses", std::to_string(uses)})));
}

classad::ad trial_pool::ask(part which, const net::request& question) const {
  const net::response answer = net::http_client(folder(which) / "gateway.sock").send(question);
  if (answer.status / 100 != 2)
    throw std::runtime_error(
        fmt::format("the {} refused {}: {}", to_string(which), question.path, answer.body));
  return classad::parse_json_ad(answer.body);
}

std::string trial_pool::submit(std::int64_t count, std::int64_t seconds, const std::string& commands) {
  replace_file(folder_ / "jobs.sub",
               fmt::format("executable = /bin/sleep\narguments = {}\nlog = {}\n{}\nqueue {}\n", seconds,
                           event_log().native(), commands, count));
  const std::string range = run({"submit", "-terse", "jobs.sub"});
  submitted_ += count;
  return range.substr(0, range.find('.'));
}

queue_counts trial_pool::queue() const {
  const classad::ad all = classad::nested_ad(ask(part::server, {.path = "/v1/totals"}), "all");
  queue_counts counts{all.integer("idle").value(), all.integer("running").value()};
  for (const char* state : {"idle", "running", "removed", "completed", "held"})
    counts.total += all.integer(state).value();
  return counts;
}

std::int64_t trial_pool::machines(const std::string& constraint) const {
  return std::ranges::count(run_on(part::manager, {"status", "-constraint", constraint, "-af", "Name"}),
                            '\n');
}

void trial_pool::pause(std::chrono::milliseconds time) const {
  std::this_thread::sleep_for(time);
  check_interrupt();
  for (const part each : all_parts) {
    if (const auto& process = process_of(each); process && process->ends_within({}))
      throw std::runtime_error(fmt::format("the {} has ended: {}", to_string(each), process->last_words()));
  }
}

void trial_pool::await(std::string_view what, const std::function<bool()>& done) const {
  using namespace std::chrono_literals;
  const auto began = std::chrono::steady_clock::now();
  while (!done()) {
    const auto waited =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began);
    if (waited > 20min) throw std::runtime_error(fmt::format("gave up waiting for {}", what));
    pause(std::clamp(waited / 30, 5ms, 1000ms));
  }
}

}  // namespace troupe::actors::simulation
