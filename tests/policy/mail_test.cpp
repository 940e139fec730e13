#include <unistd.h>

#include "tests/system/checks.hpp"

using namespace troupe;
using namespace troupe::testing;
namespace fs = std::filesystem;

BOOST_AUTO_TEST_SUITE(mail)

/// A stand-in for the mail program. Like some real ones, it leaves the work to a child and exits at once.
struct mail_stand_in {
  mail_stand_in() {
    fs::permissions(folder.path(), fs::perms::all);
    fs::permissions(folder / "done", fs::perms::all);
    folder.write("mail", fmt::format(R"(#!/bin/bash
cd '{}'
cat > input
exec 3> >(cat; printf '%s|' "$@" > arguments; id -un > done)
)",
                                     folder.path().native()));
    fs::permissions(folder / "mail", fs::perms::all);
  }

  std::string knobs(const char* program) const {
    return fmt::format("{} = {}\nEMAIL_DOMAIN = example.org\n", program, (folder / "mail").native());
  }
  std::string read(const char* name) const { return read_file(folder / name); }

  scratch_folder folder;
  /// The account that the program ran as.
  fifo done{folder / "done"};
};

BOOST_FIXTURE_TEST_CASE(a_users_text_reaches_only_the_body, mail_stand_in) {
  pool site({.knobs = knobs("MAIL")});
  site.submit(R"(executable = /bin/false
                 notification = Complete
                 notify_user = ada+jobs@lab.example, bob
                 batch_name = `id` -oQ/tmp
                 email_attributes = Note
                 +Note = "~!date"
                 queue)");
  BOOST_TEST(done.read_line() == site.user().name);
  BOOST_TEST(read("arguments") ==
             "-s|[Troupe] Job 1.0 has exited with code 1|ada+jobs@lab.example|bob@example.org|");
  BOOST_TEST(holds(read("input"), "\n  Batch       `id` -oQ/tmp\n"));
  BOOST_TEST(holds(read("input"), "  Note = \"~!date\"\n"));
  BOOST_TEST(refused(site.run("troupe submit",
                              "executable = /bin/true\nnotification = Always\nnotify_user = -oQ/tmp\nqueue"),
                     "notify_user must be"));
}

BOOST_FIXTURE_TEST_CASE(sendmail_gets_headers_and_a_workflow_mails_for_itself_alone, mail_stand_in) {
  pool site({.knobs = knobs("SENDMAIL") + "MAIL_FROM = Pool <pool@example.org>"});
  site.write("w.dag", "JOB A a.sub\n");
  site.write("a.sub", "executable = /bin/true\nnotification = Always\nqueue\n");
  site.output("troupe submit_dag -notification Complete -suppress_notification w.dag");
  done.read_line();
  const std::string address = site.user().name + "@example.org";
  BOOST_TEST(read("arguments") == "-i|" + address + '|');
  BOOST_TEST(holds(read("input"), "From: Pool <pool@example.org>\nTo: " + address +
                                      "\nSubject: [Troupe] Job 1.0 has exited with code 0\n"));
  BOOST_TEST(site.attribute("2.0", "JobNotification") == "0");
}

BOOST_FIXTURE_TEST_CASE(roots_mail_is_not_sent_as_root, mail_stand_in) {
  if (::geteuid() != 0) return void(std::puts("skipped: a personal pool of root's needs root"));
  const pool site({.knobs = knobs("MAIL"), .personal = true, .with_root = true});
  invocation call = site.command("troupe submit", "executable = /bin/true\nnotification = Start\nqueue");
  call.user = account::named("root");
  BOOST_TEST_REQUIRE(child_process(call).finish().status == 0);
  BOOST_TEST(done.read_line() == "nobody");
  BOOST_TEST(read("arguments") == "-s|[Troupe] Job 1.0 has started|root@example.org|");
}

BOOST_AUTO_TEST_SUITE_END()
