// Inputs that do not simply pass through the shadow: shared ones, and URLs.
#include <fmt/format.h>

#include "tests/system/checks.hpp"
#include "tests/transfer/web_server.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_AUTO_TEST_SUITE(inputs)

BOOST_AUTO_TEST_CASE(a_clusters_shared_inputs_pass_through_its_shadows_once) {
  pool site({.knobs = "NUM_CPUS = 24"});
  const std::string program =
      "#!/bin/sh\ncmp table $1 && echo spoilt > table\n#" + std::string(100'000, '-') + "\n";
  site.write("program", program);
  const auto bytes_for_a_cluster = [&](int cluster) {
    site.submit(fmt::format(R"(executable = program
                               arguments = {}
                               should_transfer_files = YES
                               transfer_input_files = table
                               transfer_output_files = ""
                               queue 36)",
                            (site / "table").string()));
    std::size_t bytes = 0;
    for (int proc = 0; proc < 36; ++proc) {
      const std::string job = fmt::format("{}.{}", cluster, proc);
      const job_event end = site.await_end(job);
      BOOST_TEST(end.exit_code.value_or(-1) == 0, end.reason);
      bytes += std::stoul(site.attribute(job, "BytesRecvd"));
    }
    return bytes;
  };
  site.write("table", std::string(2'000'000, 'a'));
  BOOST_TEST(bytes_for_a_cluster(1) == 2'000'000 + program.size());
  site.write("table", std::string(2'000'000, 'b'));
  BOOST_TEST(bytes_for_a_cluster(2) == 2'000'000U);
}

BOOST_AUTO_TEST_CASE(urls_are_fetched_even_where_files_are_shared) {
  const web_server web({{"/tools/run", web_server::reply(200, "#!/bin/sh\ncat - old.csv local\n")},
                        {"/in", web_server::reply(200, "one\n")},
                        {"/old.csv", web_server::reply(302, "moved", "Location: /new.csv")},
                        {"/new.csv", web_server::reply(200, "two\n")}});
  pool site;
  site.write("local", "three\n");
  run_job(site, fmt::format("executable = {}\ninput = {}\ntransfer_input_files = {}, local\noutput = out",
                            web.url("/tools/run"), web.url("/in"), web.url("/old.csv?from=a/b")));
  BOOST_TEST(site.read("out") == "one\ntwo\nthree\n");
  BOOST_TEST(!site.exists("old.csv"));
}

BOOST_AUTO_TEST_CASE(a_url_that_fails_holds_the_job_and_keeps_its_secrets) {
  const web_server untrusted({}, /*tls=*/true);
  const web_server web({{"/gone", web_server::reply(404, "")},
                        {"/nowhere", web_server::reply(302, "")},
                        {"/loop", web_server::reply(302, "", "Location: /loop")},
                        {"/file", web_server::reply(302, "", "Location: file:///dev/null")},
                        {"/cut", "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nshort"}});
  const auto expect_hold = [](pool& site, const std::string& scheme, const std::string& place,
                              const char* cause) {
    const std::string job = site.submit(fmt::format(
        "executable = /bin/true\ntransfer_input_files = {}://ada:secret@{}?key=secret", scheme, place));
    const std::string reason = site.await_end(job).reason;
    BOOST_TEST(holds(reason, fmt::format("cannot fetch {}://{}: ", scheme, place)));
    BOOST_TEST(holds(reason, cause));
    BOOST_TEST(!holds(reason, "secret"));
    BOOST_TEST(site.attribute(job, "HoldReasonCode") == "13");
  };
  pool site;
  expect_hold(site, "http", web.host() + "/gone", "status 404");
  expect_hold(site, "http", web.host() + "/nowhere", "status 302");
  expect_hold(site, "http", web.host() + "/loop", "redirects");
  expect_hold(site, "http", web.host() + "/file", "neither http nor https");
  expect_hold(site, "http", web.host() + "/cut", "partial file");
  expect_hold(site, "https", untrusted.host() + "/file", "certificate");
  pool impatient({.knobs = "URL_TRANSFER_TIMEOUT = 1"});
  expect_hold(impatient, "http", web.host() + "/silent", "Timeout");
}

BOOST_AUTO_TEST_CASE(a_removal_interrupts_a_fetch) {
  web_server web({});
  pool site({.knobs = "URL_TRANSFER_TIMEOUT = 1000"});
  const std::string job = site.submit("executable = /bin/true\ntransfer_input_files = " + web.url("/slow"));
  BOOST_REQUIRE(web.await_waiter());
  site.output("condor_rm " + job);
  BOOST_TEST(web.await_hang_up());
  BOOST_TEST(site.await_end(job).event == "removed");
}

BOOST_AUTO_TEST_SUITE_END()
