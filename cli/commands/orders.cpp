#include <fmt/format.h>

#include <set>
#include <thread>

#include "cli/client/destination.hpp"
#include "cli/client/login.hpp"
#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "cli/output/field.hpp"
#include "runtime/classad/json.hpp"

// The commands that give a node an order: restart, reconfig, off, drain and vacate.
namespace troupe::cli {

namespace {

/// Sends one order to each node that a command line names, or else to this one.
class order_line {
public:
  /// `ad_type` is the MyType of the ads among which -all and -constraint choose.
  order_line(const char* order, const char* ad_type) : body{{"order", order}}, ad_type_(ad_type) {}

  /// A flag that sets the key of the order to a word.
  flags::handler sets(const char* key, const char* word) {
    return [this, key, word](flag_reader&) { body.set(key, word); };
  }

  void parse(flags& line, arguments words) {
    const auto read_name = [this](flag_reader& reader) { add_name(reader.value()); };
    line.on("n|ame NAME", "that node, if this one is the manager; may be repeated", read_name);
    line.on("ad|dr ADDRESS", "the node at that <ip:port>", read_name);
    line.on("al|l", "every node of the pool", all_);
    line.on("con|straint EXPR", "the nodes of whose ads EXPR is true", [this](flag_reader& reader) {
      constraints_.push_back(parse_argument("-constraint", reader.value()));
    });
    line.on("po|ol HOST[:PORT]", "the pool, which must be this node's", where_.pool).with_common_flags();
    for (std::string& name : line.parse(words)) add_name(std::move(name));
  }

  /// Calls `done` for each node that agrees, with its name and its answer. Returns the exit status.
  int send(const std::function<void(const std::string&, const classad::ad&)>& done) {
    const config::settings knobs = config::settings::load();
    if (!where_.pool.empty()) connect(knobs, where_);
    endpoint_ = saved_login(knobs).value_or(endpoint_of(knobs));
    endpoint_.personal.reset();
    if (all_ || !constraints_.empty()) add_chosen_names();
    if (names_.empty() && endpoint_.remote)
      throw input_error("through a login, name the node with -name, -constraint or -all");
    if (names_.empty()) names_.emplace_back();
    int status = 0;
    for (const std::string& name : names_) {
      try {
        body.set("node", name);
        done(name.empty() ? "this node" : name, post(body));
      } catch (const input_error& fault) {
        if (names_.size() == 1) throw;
        fmt::print(stderr, "ERROR: {}: {}\n", name, fault.what());
        status = 1;
      }
    }
    return status;
  }

  /// Returns once the node that gave `answer` answers from another process.
  void await_restart(const std::string& name, const classad::ad& answer) const {
    const auto give_up = std::chrono::steady_clock::now() + restart_patience;
    std::string trouble = "it still runs as before";
    for (std::chrono::milliseconds pause(20); std::chrono::steady_clock::now() < give_up;
         pause += pause / 8) {
      std::this_thread::sleep_for(pause);
      try {
        if (has_restarted(answer)) return;
      } catch (const std::exception& fault) {
        trouble = fault.what();
      }
    }
    throw input_error(
        fmt::format("{} has not come back, and its MasterLog or standard error says why: {}", name, trouble));
  }

  classad::ad body;

private:
  static constexpr std::chrono::seconds restart_patience{60};

  /// An unset shell variable must never stand for this node.
  void add_name(std::string name) {
    if (name.empty()) throw input_error("a node's name cannot be empty. Leave it out to mean this node");
    names_.push_back(std::move(name));
  }

  classad::ad post(const classad::ad& order) const {
    return client(endpoint_).request({.method = "POST", .path = "/v1/orders", .body = to_json(order)});
  }

  std::vector<classad::ad> find_ads(const std::string& constraint) const {
    const net::query_map query{{"type", ad_type_},
                               {"constraint", fmt::format("({}) && TroupeAdvertised =!= true", constraint)},
                               {"projection", "Name,TroupeNode"}};
    return nested_ads(client(endpoint_).request({.path = "/v1/ads", .query = query}), "machines");
  }

  /// A question to another node could be lost with its link, so the collector is asked about that one.
  bool has_restarted(const classad::ad& answer) const {
    if (body.string("node") == "") return post({{"order", "describe"}}).string("run") != answer.string("run");
    return !find_ads(fmt::format("TroupeNode == {} && TroupeRun != {}", to_string(answer.evaluate("node")),
                                 to_string(answer.evaluate("run"))))
                .empty();
  }

  /// This node comes last, since it carries the orders to the others.
  void add_chosen_names() {
    const auto ads = find_ads(to_string(classad::all_of(constraints_)));
    if (ads.empty()) throw input_error("no node fits the constraint");
    // A constraint can pick single slots to vacate.
    const bool by_slot = body.string("order") == "vacate" && !constraints_.empty();
    std::set<std::string> chosen;
    for (const classad::ad& ad : ads) chosen.insert(required_string(ad, by_slot ? "Name" : "TroupeNode"));
    const std::string own = required_string(post({{"order", "describe"}}), "node");
    const bool with_own = chosen.erase(own) > 0;
    names_.insert(names_.end(), chosen.begin(), chosen.end());
    if (with_own) names_.push_back(own);
  }

  std::string ad_type_;
  std::vector<std::string> names_;
  bool all_ = false;
  std::vector<classad::expr> constraints_;
  destination where_;
  endpoint endpoint_;
};

constexpr const char* role_flags[] = {"sc|hedd", "star|td", "col|lector", "neg|otiator"};

/// A node is one process, so its roles cannot be stopped singly. They can be restarted only with the rest.
void read_role_flags(flags& line, bool whole_node_will_do) {
  constexpr std::string_view reason = "a node's roles stop together; DAEMON_LIST says which it starts";
  const auto take_role = [=](std::string_view role) {
    if (iequals(role, "master")) return;
    if (!whole_node_will_do) throw input_error(fmt::format("-daemon {}: {}", role, reason));
    warn(fmt::format("-daemon {} has no effect: all of the node's roles restart, and its jobs go on", role));
  };
  line.on("ma|ster", "", [](flag_reader&) {});
  for (const char* spec : {"da|emon ROLE", "sub|system ROLE"})
    line.on(spec, "", [=](flag_reader& reader) { take_role(reader.value()); });
  for (const char* spec : role_flags) whole_node_will_do ? line.ignore(spec) : line.refuse(spec, reason);
}

void refuse_drain_options(flags& line) {
  line.refuse("dr|ain", "use 'troupe drain' first").refuse("ex|ec NAME", "leave that to a service manager");
  line.refuse("an|nex NAME", "Troupe has no annexes");
  for (const char* spec : {"rea|son TEXT", "req|uest-id ID", "ch|eck EXPR", "start EXPR"})
    line.refuse(spec, "it belongs to -drain");
}

int restart_nodes(flags& line, arguments words, const char* outcome) {
  order_line order("restart", "DaemonMaster");
  read_role_flags(line, /*whole_node_will_do=*/true);
  order.parse(line, words);
  return order.send([&](const std::string& name, const classad::ad& answer) {
    order.await_restart(name, answer);
    fmt::print("{} {}.\n", outcome, name);
  });
}

int run_restart(arguments words) {
  flags line("troupe restart [NODE]... [FLAG]...",
             "Moves a node to the program that is now installed where it was started from, with the\n"
             "configuration as it is now. Running jobs go on. Returns once the node answers again.",
             "troupe restart");
  line.ignore("g|raceful").ignore("f|ast").ignore("pe|aceful");
  refuse_drain_options(line);
  return restart_nodes(line, words, "Restarted");
}

int run_reconfig(arguments words) {
  flags line("troupe reconfig [NODE]... [FLAG]...",
             "Has a node read its configuration again, or say what is wrong with it. Running jobs go on.",
             "troupe reconfig -all");
  line.ignore("fu|ll");
  return restart_nodes(line, words, "Reconfigured");
}

int run_off(arguments words) {
  flags line(
      "troupe off [NODE]... [FLAG]...",
      "Has a node take no more jobs, and stop once its jobs have gone. Evicted jobs go back to the queue.",
      "troupe off -peaceful");
  order_line order("off", "DaemonMaster");
  line.on("g|raceful", "let jobs retire and vacate; the default", order.sets("pace", "graceful"));
  line.on("fo|rce-graceful", "", order.sets("pace", "graceful"));
  line.on("fa|st", "kill jobs at once", order.sets("pace", "fast"));
  line.on("pe|aceful", "wait until jobs end by themselves", order.sets("pace", "peaceful"));
  refuse_drain_options(line);
  read_role_flags(line, /*whole_node_will_do=*/false);
  order.parse(line, words);
  return order.send([](const std::string& name, const classad::ad&) {
    fmt::print("Sent \"Kill-All-Daemons\" command to {}\n", name);
  });
}

int run_drain(arguments words) {
  flags line("troupe drain [MACHINE]... [FLAG]...",
             "Has a machine take no more jobs and evict those that it has, until the drain is cancelled.",
             "troupe drain -quick -reason 'new disks'");
  order_line order("drain", "Machine");
  line.on("g|raceful", "let jobs retire and vacate; the default", order.sets("pace", "graceful"));
  line.on("q|uick", "let jobs vacate, but not retire", order.sets("pace", "quick"));
  line.on("f|ast", "kill jobs at once", order.sets("pace", "fast"));
  line.on("resu|me-on-completion", "take jobs again once it is empty", order.sets("then", "resume"));
  line.on("ca|ncel", "end the drain", order.sets("order", "cancel_drain"));
  line.on("rea|son TEXT", "shown as DrainReason",
          [&](flag_reader& reader) { order.body.set("reason", reader.value()); });
  line.refuse("ex|it-on-completion", "use 'troupe off'");
  for (const char* spec : {"rest|art-on-completion", "rec|onfig-on-completion"})
    line.refuse(spec, "'troupe restart' needs no drain");
  for (const char* spec : {"ch|eck EXPR", "st|art EXPR", "req|uest-id ID"})
    line.refuse(spec, "a machine has one plain drain at a time");
  line.ignore("verb|ose");
  order.parse(line, words);
  return order.send([&](const std::string& name, const classad::ad&) {
    fmt::print("Sent request to {} {}\n",
               order.body.string("order") == "drain" ? "drain" : "cancel draining on", name);
  });
}

int run_vacate(arguments words) {
  flags line("troupe vacate [MACHINE | SLOT]... [FLAG]...",
             "Evicts the jobs of a machine, or of one slot. They go back to the queue.",
             "troupe vacate -fast");
  order_line order("vacate", "Machine");
  line.on("g|raceful", "let jobs retire and vacate; the default", order.sets("pace", "graceful"));
  line.on("f|ast", "kill jobs at once", order.sets("pace", "fast"));
  order.parse(line, words);
  return order.send([](const std::string& name, const classad::ad&) {
    fmt::print("Sent \"Vacate-All-Claims\" command to {}\n", name);
  });
}

const registration restart_command({"restart", "condor_restart", "Upgrade a node while its jobs run",
                                    run_restart});
const registration reconfig_command({"reconfig", "condor_reconfig", "Have a node read its configuration",
                                     run_reconfig});
const registration off_command({"off", "condor_off", "Stop a node once its jobs have gone", run_off});
const registration drain_command({"drain", "condor_drain", "Empty a machine", run_drain});
const registration vacate_command({"vacate", "condor_vacate", "Evict the jobs of a machine or slot",
                                   run_vacate});

}  // namespace

}  // namespace troupe::cli
