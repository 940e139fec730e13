#include "tests/system/pool.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "runtime/system/text.hpp"

namespace troupe::testing {

namespace {

namespace fs = std::filesystem;

constexpr fs::perms open_to_all{0755};

/// A copy of the program under all its names, since the build may lie where only its owner can read.
class installation {
public:
  installation() {
    fs::permissions(folder_.path(), open_to_all);
    fs::copy_file(TROUPE_BINARY, folder_ / "troupe");
    fs::permissions(folder_ / "troupe", open_to_all);
    const outcome overview = child_process({.line = "./troupe --help", .folder = folder_.path()}).finish();
    for (const std::string& word : split_list(overview.out, "() \n")) {
      if (word.starts_with("condor_") && !fs::exists(folder_ / word))
        fs::create_symlink("troupe", folder_ / word);
    }
  }

  const fs::path& folder() const { return folder_.path(); }

private:
  scratch_folder folder_;
};

job_event parse_event(const std::string& text) {
  const auto message = nlohmann::json::parse(text);
  if (!message.contains("seq")) throw std::runtime_error("the feed ended: " + text);
  job_event event{message.at("seq"), message.at("job"), message.at("event"), message.value("reason", "")};
  if (message.contains("exit_code")) event.exit_code = message.at("exit_code").get<int>();
  if (message.contains("signal")) event.signal = message.at("signal").get<int>();
  return event;
}

}  // namespace

pool::pool(const pool_options& options) : with_root_(options.with_root) {
  static const installation installed;
  fs::permissions(root_.path(), open_to_all);
  fs::create_directory(folder());
  environment_ = {
      {"PATH", installed.folder().string() + ":/usr/bin:/bin"}, {"HOME", folder()}, {"TZ", "UTC"}};
  const std::string knobs = "NUM_CPUS = 4\nMEMORY = 4096\nDISK = 10000000\n" + options.knobs + "\n";
  if (options.personal) {
    if (fs::exists("/etc/troupe"))
      throw std::runtime_error("with /etc/troupe, commands use no personal pool");
    environment_["XDG_STATE_HOME"] = local_dir().parent_path();
    for (const std::string_view line : split_list(knobs, "\n")) {
      const auto equals = line.find('=');
      environment_[fmt::format("_CONDOR_{}", trim(line.substr(0, equals)))] = trim(line.substr(equals + 1));
    }
  } else {
    environment_["CONDOR_CONFIG"] = root_.write(
        "pool.conf", fmt::format("use ROLE : Personal\nLOCAL_DIR = {}\n{}", local_dir().native(), knobs));
    fs::create_directories(local_dir() / "log");
  }
  hand_over(with_root_ ? folder() : root_.path());
  if (!options.personal) start_node();
}

pool::~pool() {
  try {
    if (answers()) kill_family();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cannot end the pool: %s\n", error.what());
  }
}

void pool::hand_over(const fs::path& tree) const {
  const auto give = [&](const fs::path& file) {
    if (::lchown(file.c_str(), user_.uid, user_.gid) != 0 && errno != ENOENT)
      throw_errno("cannot hand over " + file.string());
  };
  give(tree);
  if (!fs::is_directory(tree)) return;
  for (const auto& entry : fs::recursive_directory_iterator(tree)) give(entry.path());
}

void pool::write(const fs::path& name, std::string_view text) const {
  root_.write("work" / name, text);
  hand_over(folder() / *name.begin());
}

void pool::copy_in(const fs::path& source) const {
  fs::copy(source, folder(), fs::copy_options::recursive);
  hand_over(folder());
}

invocation pool::command(std::string line, std::string input) const {
  return {std::move(line), folder(), environment_, std::move(input), user_};
}

outcome pool::run(std::string line, std::string input) const {
  return child_process(command(std::move(line), std::move(input))).finish();
}

std::string pool::output(const std::string& line, std::string input) const {
  const outcome result = run(line, std::move(input));
  if (result.status != 0)
    throw std::runtime_error(
        fmt::format("`{}` exited with {}:\n{}{}", line, result.status, result.out, result.err));
  return result.out;
}

std::string pool::submit(std::string description, std::string_view script) {
  if (!script.empty()) {
    const std::string name = fmt::format("script{}.sh", ++scripts_);
    write(name, fmt::format("#!/bin/sh\n{}\n", script));
    description = fmt::format("executable = {}\n{}", name, description);
  }
  const auto queues = [](const std::string& line) { return line.starts_with("queue"); };
  if (std::ranges::none_of(split_list(description, "\n"), queues)) description += "\nqueue";
  return split_list(output("condor_submit -terse", description + "\n")).at(0);
}

job_event pool::await(std::string_view event, std::string_view job) {
  return await_any({event}, job);
}

job_event pool::await_end(std::string_view job) {
  return await_any({"terminated", "held", "removed"}, job);
}

job_event pool::await_any(const std::vector<std::string_view>& events, std::string_view job) {
  for (auto next = unclaimed_.begin();; ++next) {
    if (next == unclaimed_.end()) next = unclaimed_.insert(next, read_event());
    if ((job.empty() || next->job == job) && std::ranges::count(events, next->event) > 0) {
      job_event found = std::move(*next);
      unclaimed_.erase(next);
      return found;
    }
  }
}

job_event pool::read_event() {
  if (!feed_) {
    feed_ = std::get<net::websocket_reader>(net::websocket_reader::open(
        socket(), {.path = "/v1/events", .query = {{"after", std::to_string(last_seq_)}}}));
  }
  const auto text = feed_->read(patience);
  if (!text) {
    std::string seen;
    for (const job_event& other : unclaimed_)
      seen += fmt::format("\n{} {} {}", other.job, other.event, other.reason);
    throw std::runtime_error("gave up waiting for an event; the others were:" + seen);
  }
  job_event event = parse_event(*text);
  if (event.seq != ++last_seq_) throw std::runtime_error("the feed has a gap or a repeat at " + *text);
  return event;
}

net::response pool::request(const net::request& message) const {
  return net::http_client(socket()).send(message);
}

std::string pool::attribute(std::string_view job, const std::string& name) const {
  const net::response answer =
      request({.path = fmt::format("/v1/jobs/{}", job), .query = {{"projection", name}}});
  if (answer.status != 200) throw std::runtime_error(answer.body);
  const auto value = nlohmann::json::parse(answer.body)[name];
  if (value.is_null()) return "undefined";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

bool pool::answers() const {
  try {
    return request({.path = "/v1/node"}).status == 200;
  } catch (const net::nobody_listens&) {
    return false;
  } catch (const net::connection_broke&) {
    return false;
  }
}

process_handle pool::node() const {
  return process_handle(nlohmann::json::parse(request({.path = "/v1/node"}).body).at("pid").get<pid_t>());
}

void pool::start_node() {
  invocation master = command("exec condor_master -f");
  if (with_root_) master.user.reset();
  node_ = std::make_unique<child_process>(master);
  // A node logs as soon as it listens.
  if (!await_in_folder(
          local_dir() / "log", [&] { return answers(); }, &node_->process()))
    throw std::runtime_error("the node did not start: " + forget_node().err);
}

outcome pool::stop_node() {
  invocation stop = command("troupe stop");
  if (with_root_) stop.user.reset();
  const outcome stopped = child_process(stop).finish();
  if (stopped.status != 0) throw std::runtime_error("troupe stop failed: " + stopped.err);
  return forget_node();
}

void pool::kill_node() {
  const process_handle victim = node();
  victim.signal(SIGKILL);
  victim.await_end();
  forget_node();
}

void pool::kill_family() {
  node().kill_family();
  forget_node();
}

outcome pool::forget_node() {
  feed_.reset();
  const auto ended = std::move(node_);
  return ended ? ended->finish() : outcome{};
}

}  // namespace troupe::testing
