// Who may do what at a real node.
#include <unistd.h>

#include <fmt/format.h>

#include "actors/gateway/token_book.hpp"
#include "runtime/classad/json.hpp"
#include "tests/net/raw_client.hpp"
#include "tests/system/checks.hpp"
#include "tests/system/privileges.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(users)

/// A pool with a held job of the test's user, who is no admin, and tokens for other people.
struct shared_pool {
  shared_pool()
      : site({.knobs = "START = false\nQUEUE_SUPER_USERS = boss\nDENY_WRITE = guest@*\nDENY_READ = spy@*\n"
                       "DENY_ADMINISTRATOR = $(USERNAME)@*"}) {
    site.submit("executable = /bin/true\nhold = true");
    site.kill_node();
    actors::gateway::token_book book(site.local_dir());
    for (const std::string& user :
         std::vector<std::string>{"spy", "guest", "other", "boss", site.user().name})
      tokens[user] = book.issue(user, std::chrono::system_clock::now(), std::chrono::hours(1));
    BOOST_REQUIRE(::chown((site.local_dir() / "token.list").c_str(), site.user().uid, site.user().gid) == 0);
    site.start_node();
  }

  int status(const std::string& user, const std::string& line, const std::string& body = "") {
    const auto port = classad::parse_json_ad(site.request({.path = "/v1/node"}).body).integer("gateway_port");
    raw_client client(static_cast<std::uint16_t>(port.value()));
    client.send(fmt::format("{} HTTP/1.0\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\n\r\n{}", line,
                            tokens[user], body.size(), body));
    return std::stoi(client.read_to_end().substr(9, 3));
  }

  pool site;
  std::map<std::string, std::string> tokens;
};

BOOST_FIXTURE_TEST_CASE(each_route_serves_whom_it_should, shared_pool) {
  struct row {
    std::string line;
    std::string body;
    /// For nobody, one who may not read, one who may not write, another user, the owner and an admin.
    std::string statuses;
  };
  for (const auto& [line, body, expected] : std::vector<row>{
           {"GET /v1/jobs", "", "401 403 200 200 200 200"},
           {"GET /v1/jobs/1.0", "", "401 403 200 200 200 200"},
           {"GET /v1/history", "", "401 403 200 200 200 200"},
           {"GET /v1/totals", "", "401 403 200 200 200 200"},
           {"GET /v1/machines", "", "401 403 200 200 200 200"},
           {"GET /v1/node", "", "401 403 200 200 200 200"},
           {"GET /v1/nodes", "", "401 403 200 200 200 200"},
           {"GET /v1/tokens", "", "401 403 200 200 200 200"},
           {"GET /v1/events", "", "401 403 400 400 400 400"},
           {"POST /v1/jobs", "{}", "401 403 403 400 400 400"},
           // A node without root runs nobody's jobs but its own account's.
           {"POST /v1/clusters", "", "401 403 403 403 201 403"},
           {"POST /v1/jobs/actions", R"({"action": "hold", "select": [{}]})", "401 403 403 200 200 200"},
           {"PATCH /v1/jobs/1.0", R"({"attributes": {"A": 1}})", "401 403 403 403 200 200"},
           // The owner comes first, and leaves the admin nothing to do.
           {"POST /v1/jobs/1.0/release", "", "401 403 403 403 200 409"},
           {"POST /v1/jobs/1.0/hold", "", "401 403 403 403 200 409"},
           {"DELETE /v1/jobs/1.0", "", "401 403 403 403 200 404"},
           {"POST /v1/tokens", "", "401 403 403 403 403 403"},
           {"POST /v1/tokens/revoke", R"({"user": "absent"})", "401 403 403 403 403 200"},
           {"POST /v1/invitations", R"({"roles": "STARTD"})", "401 403 403 403 403 201"},
           {"POST /v1/invitations/cancel", R"({"code": "x"})", "401 403 403 403 403 400"},
           {"POST /v1/nodes/revoke", R"({"node": "x"})", "401 403 403 403 403 400"},
           {"POST /v1/join", "", "401 403 403 403 403 403"},
           {"POST /v1/node/stop", "", "401 403 403 403 403 202"}}) {
    std::vector<int> got;
    for (const char* user :
         std::vector<const char*>{"nobody", "spy", "guest", "other", site.user().name.c_str(), "boss"})
      got.push_back(status(user, line, body));
    BOOST_TEST_CONTEXT(line) BOOST_TEST(fmt::to_string(fmt::join(got, " ")) == expected);
  }
}

BOOST_FIXTURE_TEST_CASE(a_revoked_token_stays_revoked_after_a_crash, shared_pool) {
  const std::string own = site.user().name;
  BOOST_TEST(status("other", "POST /v1/tokens/revoke", R"({"token": ")" + tokens[own] + "\"}") == 404);
  BOOST_TEST(status("boss", "POST /v1/tokens/revoke", R"({"user": "other"})") == 200);
  site.output("troupe token --revoke $(troupe token --list | awk 'NR > 1 { print $1 }')");
  site.kill_node();
  site.start_node();
  BOOST_TEST(status("other", "GET /v1/jobs") == 401);
  BOOST_TEST(status(own, "GET /v1/jobs") == 401);
  BOOST_TEST(status("boss", "GET /v1/jobs") == 200);
}

BOOST_AUTO_TEST_CASE(the_lists_bind_the_nodes_own_account_too) {
  pool site({.knobs = "ALLOW_WRITE = someone@*"});
  BOOST_TEST(refused(site.run("condor_submit -", "executable = /bin/true\nqueue\n"), "ALLOW_WRITE"));
  site.output("condor_q");
  site.stop_node();
}

BOOST_AUTO_TEST_CASE(the_usual_security_templates_start_and_let_users_work) {
  for (const std::string name : {"Host_Based", "Recommended", "User_Based", "get_htcondor_idtokens"}) {
    pool site({.knobs = "use SECURITY : " + name});
    site.submit("executable = /bin/true\nhold = true");
    site.output("troupe invite --roles STARTD");
  }
}

BOOST_AUTO_TEST_CASE(users_change_only_their_own_jobs_and_admins_any,
                     *boost::unit_test::precondition(may_switch_accounts)) {
  pool site({.knobs = "START = false", .with_root = true});
  const auto as = [&](const char* user, const std::string& line) {
    invocation call = site.command(line);
    call.user = account::named(user);
    return child_process(call).finish();
  };
  const std::string forged = fmt::format(
      R"({{"cluster_ad": {{"Cmd": "/bin/true", "Iwd": "/", "JobUniverse": 5, "Requirements": false, "Owner": "{0}",
                          "User": "{0}@x"}}, "jobs": [{{"Owner": "root"}}]}})",
      site.user().name);
  const std::string mine = site.submit("executable = /bin/true");
  const outcome sent = as("nobody", fmt::format("curl -sS --unix-socket {} http://localhost/v1/jobs -d '{}'",
                                                site.socket().native(), forged));
  BOOST_TEST_REQUIRE(holds(sent.out, R"("cluster":2)"));
  BOOST_TEST(site.attribute("2.0", "Owner") == "nobody");
  BOOST_TEST(site.attribute("2.0", "User").starts_with("nobody@"));

  for (const std::string verb : {"condor_hold ", "condor_rm ", "condor_prio -p 5 "})
    BOOST_TEST(as("nobody", verb + mine).status != 0, verb);
  BOOST_TEST(as("nobody", "condor_qedit " + mine + " A 1").status != 0);
  BOOST_TEST(as("nobody", "condor_qedit 2.0 Owner '\"root\"'").status != 0);
  BOOST_TEST(refused(as("nobody", "troupe invite --roles STARTD"), "only an admin"));
  BOOST_TEST(as("nobody", "condor_hold -all").status == 0);
  BOOST_TEST(site.output("condor_q -allusers -af JobStatus") == "1\n5\n");
  site.output("condor_hold " + mine);
  BOOST_TEST(as("root", "condor_release 1.0 2.0").status == 0);
  BOOST_TEST(site.output("condor_q -allusers -af JobStatus") == "1\n1\n");
}

BOOST_AUTO_TEST_SUITE_END()
